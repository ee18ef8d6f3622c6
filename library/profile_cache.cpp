#include "library/profile_cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>

#include "analysis/interference.hpp"
#include "calibrate/calibrate.hpp"
#include "calibrate/gpu_lock.hpp"
#include "machine/cuda_variables.hpp"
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

formats::ProfileRecord load(const fs::path& path) {
  return formats::parse_profile(formats::read_document(path, formats::max_profile_size));
}

/// Whether it was measured under a limit, such as one hardware queue, that this process has not.
bool had_other_limits(const machine::Platform& then, const machine::Platform& now) {
  if (!then.environment || !now.environment) return false;
  return std::ranges::any_of(*then.environment, [&](const auto& setting) {
    const machine::CudaVariable* variable = machine::find_cuda_variable(setting.first);
    return variable != nullptr && variable->harms(setting.second) &&
           std::ranges::count(*now.environment, setting) == 0;
  });
}

std::optional<formats::ProfileRecord> load_if_sound(const fs::path& path,
                                                    const machine::Machine& machine) {
  try {
    formats::ProfileRecord saved = load(path);
    const machine::Machine& then = saved.origin.machine;
    if (then.driver == machine.driver && !had_other_limits(then.platform, machine.platform) &&
        analysis::signs_of_interference(saved).empty()) {
      return saved;
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is only measured again
  }
  return std::nullopt;
}

formats::ProfileRecord load_or_measure(machine::Machine machine) {
  const fs::path path = path_for(machine);
  if (!setting("OVERLAP_PROFILE").empty()) return load(path);
  if (auto saved = load_if_sound(path, machine)) return *saved;
  const calibrate::GpuLock lock{machine.gpu_uuid};
  if (auto saved = load_if_sound(path, machine))
    return *saved;  // by the process that held the lock

  model::Profile profile = calibrate::calibrate(machine).profile;
  formats::ProfileRecord record{
      formats::Origin::now(std::move(machine), "the library, on first use"), std::move(profile)};
  if (!analysis::signs_of_interference(record).empty()) return record;
  try {
    fs::create_directories(path.parent_path());
    formats::write_atomically(path, formats::to_text(record));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it only costs time
  }
  return record;
}

}  // namespace

const formats::ProfileRecord& machine_profile() {
  static std::mutex mutex;
  static std::map<std::string, formats::ProfileRecord> by_gpu;
  const std::scoped_lock lock{mutex};
  const machine::Machine machine = runtime::describe_current_device();
  if (!by_gpu.contains(machine.gpu_uuid))
    by_gpu.emplace(machine.gpu_uuid, load_or_measure(runtime::current_device()));
  return by_gpu.at(machine.gpu_uuid);
}

}  // namespace overlap::library

std::filesystem::path overlap::profile_path() {
  return library::path_for(runtime::describe_current_device());
}
