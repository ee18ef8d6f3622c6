#include <fmt/format.h>

#include "overlap/cli/views/views.hpp"
#include "overlap/records/quantity.hpp"

namespace overlap::cli {
namespace {

std::string gigabytes(Rate rate) { return fmt::format("{:.1f}", rate / 1_GBps); }

std::string contention_table(const Profile& profile) {
  std::vector<std::string> headings{"GB/s of, beside"};
  for (const Path path : path_names.values())
    headings.push_back(">" + std::string{path_names[path]});
  Table table{headings};
  for (const Path path : path_names.values()) {
    std::vector row{std::string{path_names[path]}};
    for (const Path other : path_names.values()) {
      const std::string rate = gigabytes(profile.paths[path].beside[other]);
      row.push_back(other == path ? "alone " + rate : rate);
    }
    table.add(row);
  }
  return table.text();
}

std::string findings(const ProfileRecord& record) {
  const Profile& profile = record.profile;
  const Overheads& costs = profile.streams;
  const double two_way =
      profile.paths[Path::CopyIn].beside[Path::CopyOut] / profile.alone(Path::CopyIn) +
      profile.paths[Path::CopyOut].beside[Path::CopyIn] / profile.alone(Path::CopyOut);
  return fmt::format(
      "Host costs: a copy's enqueue {}, a launch's {}, an event {}, a sync {}.\n"
      "Device costs: a launch {}, a hand-off between streams {}, completion {}.\n"
      "Copy engines: {}. Copies in and out {} ({:.2f} x the rate of taking turns).\n"
      "A kernel {} a copy ({:.0f}% of it hidden).\n"
      "Pinning runs at {}, and registering at {}. NUMA: {}.\n",
      format_time(costs.enqueue_copy_in), format_time(costs.enqueue_launch),
      format_time(costs.enqueue_event), format_time(costs.sync), format_time(costs.setup_launch),
      format_time(costs.handoff), format_time(costs.completion), record.origin.machine.copy_engines,
      two_way > 1.1 ? "overlap" : "gain nothing from running together", two_way,
      profile.copy_hidden_by_kernel > 0.5 ? "overlaps" : "does NOT overlap",
      100 * profile.copy_hidden_by_kernel, format_rate(profile.pinning),
      format_rate(profile.registering), record.origin.machine.numa_binding);
}

}  // namespace

std::string describe(const Origin& origin) {
  const Machine& machine = origin.machine;
  return fmt::format("{}, {}, driver {}, measured {}", machine.gpu,
                     machine.link ? machine.link->describe() : "link unknown", machine.driver,
                     origin.date);
}

View profile_view(const ProfileRecord& record) {
  Table table{{"path", ">L+o", ">G", ">1/G", ">g", ">fit error", "range"}};
  Json paths = Json::array();
  for (const Path path : path_names.values()) {
    const auto& [latency, rate, gap, error] = record.profile.paths[path].fit;
    const auto [smallest, largest] = record.profile.paths[path].range();
    table.add({std::string{path_names[path]}, format_time(latency),
               fmt::format("{:.1f} ps/B", 1e12 / rate.bytes_per_second), format_rate(rate),
               format_time(gap), percent(error),
               format_bytes(smallest) + " to " + format_bytes(largest)});
    paths.push_back({{"path", path_names[path]},
                     {"latency_s", to_json_value(latency)},
                     {"bytes_per_s", to_json_value(rate)},
                     {"gap_s", to_json_value(gap)},
                     {"fit_error", rounded(error)},
                     {"smallest_bytes", smallest.count()},
                     {"largest_bytes", largest.count()}});
  }
  return {fmt::format("{}\n\n{}\n{}\n{}", describe(record.origin), table.text(),
                      contention_table(record.profile), findings(record)),
          {{"paths", paths}},
          "paths"};
}

}  // namespace overlap::cli
