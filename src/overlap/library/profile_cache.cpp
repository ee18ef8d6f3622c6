#include "overlap/library/profile_cache.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "overlap/calibrate/calibrate.hpp"
#include "overlap/library/runner.hpp"
#include "overlap/plan/errors.hpp"
#include "overlap/runtime/device.hpp"

namespace overlap {
namespace {

namespace fs = std::filesystem;

fs::path setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path path_for(const Machine& machine) {
  if (fs::path named = setting("OVERLAP_PROFILE"); !named.empty()) return named;
  const fs::path cache = setting("XDG_CACHE_HOME");
  return (cache.is_absolute() ? cache : setting("HOME") / ".cache") / "overlap" /
         (machine.gpu_uuid + ".json");
}

ProfileRecord load_or_measure(Machine machine) {
  const fs::path path = path_for(machine);
  try {
    ProfileRecord saved = parse_profile(read_document(path, max_profile_size));
    if (!setting("OVERLAP_PROFILE").empty() || saved.origin.machine.driver == machine.driver)
      return saved;
  } catch (const InputError&) {
    // A file that the user named is theirs to mend. One in the cache is only measured again.
    if (!setting("OVERLAP_PROFILE").empty()) throw;
  }

  Profile profile = calibrate(machine).profile;
  ProfileRecord record{Origin::now(std::move(machine), "the library, on first use"),
                       std::move(profile)};
  try {
    fs::create_directories(path.parent_path());
    write_atomically(path, to_text(record));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a read-only home only
                                         // costs time
  }
  return record;
}

}  // namespace

fs::path profile_path() { return path_for(current_device()); }

const ProfileRecord& machine_profile() {
  static std::mutex mutex;
  static std::map<std::string, ProfileRecord> by_gpu;
  const std::scoped_lock lock{mutex};
  const Machine machine = current_device();
  if (!by_gpu.contains(machine.gpu_uuid))
    by_gpu.emplace(machine.gpu_uuid, load_or_measure(machine));
  return by_gpu.at(machine.gpu_uuid);
}

}  // namespace overlap
