#include "library/profile_cache.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "calibrate/calibrate.hpp"
#include "overlap/library/runner.hpp"
#include "overlap/plan/errors.hpp"
#include "runtime/device.hpp"

namespace overlap::library {
namespace {

namespace fs = std::filesystem;

fs::path setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path path_for(const machine::Machine& machine) {
  if (fs::path named = setting("OVERLAP_PROFILE"); !named.empty()) return named;
  const fs::path cache = setting("XDG_CACHE_HOME");
  return (cache.is_absolute() ? cache : setting("HOME") / ".cache") / "overlap" /
         (machine.gpu_uuid + ".json");
}

formats::ProfileRecord load_or_measure(machine::Machine machine) {
  const fs::path path = path_for(machine);
  try {
    formats::ProfileRecord saved =
        formats::parse_profile(formats::read_document(path, formats::max_profile_size));
    if (!setting("OVERLAP_PROFILE").empty() || saved.origin.machine.driver == machine.driver)
      return saved;
  } catch (const InputError&) {
    // A file that the user named is theirs to mend. One in the cache is only measured again.
    if (!setting("OVERLAP_PROFILE").empty()) throw;
  }

  model::Profile profile = calibrate::calibrate(machine).profile;
  formats::ProfileRecord record{
      formats::Origin::now(std::move(machine), "the library, on first use"), std::move(profile)};
  try {
    fs::create_directories(path.parent_path());
    formats::write_atomically(path, formats::to_text(record));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a read-only home only
                                         // costs time
  }
  return record;
}

}  // namespace

const formats::ProfileRecord& machine_profile() {
  static std::mutex mutex;
  static std::map<std::string, formats::ProfileRecord> by_gpu;
  const std::scoped_lock lock{mutex};
  const machine::Machine machine = runtime::current_device();
  if (!by_gpu.contains(machine.gpu_uuid))
    by_gpu.emplace(machine.gpu_uuid, load_or_measure(machine));
  return by_gpu.at(machine.gpu_uuid);
}

}  // namespace overlap::library

std::filesystem::path overlap::profile_path() {
  return library::path_for(runtime::current_device());
}
