#include "formats/host_context.hpp"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "formats/json.hpp"
#include "formats/origin.hpp"
#include "machine/system.hpp"

namespace overlap::formats {

std::string describe_host() {
#ifdef NDEBUG
  const char* const build_type = "release";
#else
  const char* const build_type = "debug";
#endif
  const machine::Processor processor = machine::inspect_processor();
  Json caches = Json::array();
  for (const auto& [type, level, size, sharing] : processor.caches) {
    caches.push_back(
        {{"type", type}, {"level", level}, {"size", size.count()}, {"num_sharing", sharing}});
  }
  std::array<double, 3> load{};
  getloadavg(load.data(), load.size());
  std::error_code ignored;
  const Origin origin = Origin::now(machine::inspect_system({}), {});
  return dump({{"date", origin.date},
               {"host_name", origin.machine.host},
               {"executable", std::filesystem::read_symlink("/proc/self/exe", ignored)},
               {"num_cpus", std::thread::hardware_concurrency()},
               {"mhz_per_cpu", processor.megahertz},
               {"cpu_scaling_enabled", processor.scales},
               {"caches", caches},
               {"load_avg", load},
               {"library_build_type", build_type}},
              0);
}

}  // namespace overlap::formats
