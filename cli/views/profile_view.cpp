#include <fmt/format.h>

#include "cli/views/views.hpp"
#include "formats/quantity.hpp"
#include "model/refresh.hpp"
#include "model/stand_ins.hpp"

namespace overlap::cli {
namespace {

std::string gigabytes(Rate rate) { return fmt::format("{:.1f}", rate / 1_GBps); }

std::string contention_table(const model::Profile& profile) {
  std::vector<std::string> headings{"GB/s of, beside"};
  for (const model::Path path : model::path_names.values())
    headings.push_back(">" + std::string{model::path_words[path]});
  Table table{headings};
  for (const model::Path path : model::path_names.values()) {
    std::vector row{std::string{model::path_words[path]}};
    for (const model::Path other : model::path_names.values()) {
      const std::string rate = gigabytes(profile.paths[path].beside[other]);
      const std::string cell{model::stand_in_word(profile, path, other).value_or(rate)};
      row.push_back(other == path ? "alone " + rate : cell);
    }
    table.add(row);
  }
  return table.text();
}

std::string findings(const formats::ProfileRecord& record) {
  const model::Profile& profile = record.profile;
  const model::Overheads& costs = profile.streams;
  const double two_way =
      profile.paths[model::Path::H2D].beside[model::Path::D2H] / profile.alone(model::Path::H2D) +
      profile.paths[model::Path::D2H].beside[model::Path::H2D] / profile.alone(model::Path::D2H);
  return fmt::format(
      "The host's calls: a copy {}, a launch {}, an event {}. A tiny copy takes {} in all.\n"
      "Copy engines: {}. H2D and D2H copies {} ({:.2f} x the rate of taking turns).\n"
      "A kernel {} a copy ({:.0f}% of it hidden).\n"
      "Pinning runs at {}, and registering at {}. NUMA: {}.\n",
      formats::format_time(costs.enqueue_h2d), formats::format_time(costs.enqueue_launch),
      formats::format_time(costs.enqueue_event),
      formats::format_time(profile.paths[model::Path::D2H].fit.latency),
      record.origin.machine.copy_engines,
      two_way > 1.1 ? "overlap" : "gain nothing from running together", two_way,
      profile.copy_hidden_by_kernel > 0.5 ? "overlaps" : "does NOT overlap",
      100 * profile.copy_hidden_by_kernel, formats::format_rate(profile.pinning),
      formats::format_rate(profile.registering), record.origin.machine.numa_binding);
}

std::string process_findings(const std::optional<model::ProcessSharing>& sharing) {
  if (!sharing) return {};
  const auto& [sms, copies, opposite] = *sharing;
  return fmt::format(
      "Two processes take turns on the SMs for {} each. A switch takes {}, or {} with preemption.\n"
      "They take turns on a copy engine for {}, with a switch of {}. Opposite copies keep {:.0f}% "
      "and {:.0f}%.\n",
      formats::format_time(sms.slice), formats::format_time(sms.idle_switch),
      formats::format_time(sms.preemption), formats::format_time(copies.slice),
      formats::format_time(copies.preemption), 100 * opposite.h2d, 100 * opposite.d2h);
}

/// Only what a quick calibration measured, since the rest is scaled from its base.
std::string quick_findings(const formats::ProfileRecord& record) {
  const model::HostFigures host = model::host_figures(record.profile);
  Table table{{"GB/s", ">H2D", ">D2H"}};
  for (const auto& [name, rates] : {std::pair{"copies", std::optional{host.copies}},
                                    {"copies, both ways at once", host.two_way},
                                    {"mapped", host.mapped},
                                    {"mapped, both ways at once", host.mapped_two_way}}) {
    if (!rates) continue;
    if (model::ran_in_turn(host.copies, *rates)) {
      table.add({name, std::string{model::in_turn_word}, std::string{model::in_turn_word}});
    } else {
      table.add({name, gigabytes(rates->h2d), gigabytes(rates->d2h)});
    }
  }
  std::string text = table.text() + "\n";
  if (host.call)
    text += fmt::format("The host's call for a copy takes {}.\n", formats::format_time(*host.call));
  return text +
         fmt::format(fmt::runtime(record.base->is_generic
                                      ? "There is no profile of this model of GPU, so the rest is "
                                        "scaled from a generic one, with wide intervals: {}.\nRun "
                                        "calibrate without --quick to measure it.\n"
                                      : "The rest is scaled from {}.\n"),
                     printable(record.base->description));
}

}  // namespace

View profile_view(const formats::ProfileRecord& record) {
  Table table{{"path", ">L+o", ">G", ">1/G", ">g", ">fit error", "range"}};
  Json paths = Json::array();
  for (const model::Path path : model::path_names.values()) {
    const auto& [latency, rate, gap, error] = record.profile.paths[path].fit;
    const auto [smallest, largest] = record.profile.paths[path].range();
    table.add({std::string{model::path_words[path]}, formats::format_time(latency),
               fmt::format("{:.1f} ps/B", 1e12 / rate.bytes_per_second), formats::format_rate(rate),
               formats::format_time(gap), percent(error),
               formats::format_bytes(smallest) + " to " + formats::format_bytes(largest)});
    paths.push_back({{"path", model::path_names[path]},
                     {"latency_s", formats::to_json_value(latency)},
                     {"bytes_per_s", formats::to_json_value(rate)},
                     {"gap_s", formats::to_json_value(gap)},
                     {"fit_error", formats::rounded(error)},
                     {"smallest_bytes", smallest.count()},
                     {"largest_bytes", largest.count()}});
  }
  Json data{{"paths", paths}};
  if (record.base) data["scaled_from"] = record.base->description;
  const std::string body =
      record.base ? quick_findings(record)
                  : fmt::format("{}\n{}\n{}{}", table.text(), contention_table(record.profile),
                                findings(record), process_findings(record.profile.processes));
  return {printable(record.origin.describe()) + "\n\n" + body, data, "paths"};
}

}  // namespace overlap::cli
