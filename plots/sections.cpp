#include "plots/sections.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "formats/quantity.hpp"
#include "plots/markup.hpp"

namespace overlap::plots {
namespace {

std::string percentage(double share) { return fmt::format("{:.1f}%", 100 * share); }

Html swatch(Strategy strategy) {
  const std::string_view name = strategy_names[strategy];
  return tag(fmt::format("span class=strategy style='--colour: var(--{})'", name), name);
}

Html plan_cell(const formats::CaseRecord& record) {
  const std::string chunks = record.chunks > 1 ? fmt::format(", {} chunks", record.chunks) : "";
  const char* graph = record.outline.submission == plan::Submission::Graph ? ", as a graph" : "";
  return Html::element("td", swatch(record.strategy) + Html::text(chunks + graph));
}

Html answer_row(const analysis::Verdict& verdict) {
  const analysis::ComparedCase& best = verdict.best.front();
  const auto plain =
      std::ranges::find(verdict.best, Strategy::Explicit,
                        [](const analysis::ComparedCase& each) { return each.record->strategy; });
  const std::string gain =
      plain == verdict.best.end()
          ? "no figure"
          : fmt::format("{:.2f}×", plain->measured.median / best.measured.median);
  Html ties;
  for (const Strategy strategy : verdict.measured_winners) {
    if (strategy != best.record->strategy) ties += swatch(strategy) + Html::text(" ");
  }
  return row(tag("th", verdict.problem->kernel) + word(verdict.problem->size) +
             plan_cell(*best.record) + Html::element("td class=ties", ties) +
             number(formats::format_time(best.measured.median)) +
             tag("td class='number gain'", gain) +
             number(fmt::format("{:.2f}×", best.measured.median / best.floor)) +
             plan_cell(*verdict.pick.record) + number(percentage(verdict.time_lost)));
}

Html answer_table(const Html& rows) {
  return table({"Kernel", "Size", "Fastest", "Tied with", ">Time", ">Gain over explicit",
                ">Over the floor", "The model's pick", ">Time lost"},
               rows);
}

Html accuracy_row(std::string_view model, const analysis::Accuracy& accuracy) {
  return row(tag("th", model) + number(percentage(accuracy.all.median)) +
             number(percentage(accuracy.all.ninetieth)) + number(percentage(accuracy.all.worst)) +
             number(percentage(accuracy.mean_time_lost)) +
             number(percentage(accuracy.worst_time_lost)));
}

}  // namespace

Html answer_section(const analysis::Comparison& comparison) {
  const std::vector<analysis::Verdict> verdicts = comparison.verdicts(model::Model::Timeline);
  if (verdicts.empty()) return tag("p", "There are no verified cases to compare.");
  const auto bytes = [](const formats::ProblemRecord* problem) {
    return problem->volume.in + problem->volume.out;
  };
  Html largest;
  Html smaller;
  for (const analysis::Verdict& verdict : verdicts) {
    const bool outgrown = std::ranges::any_of(verdicts, [&](const analysis::Verdict& other) {
      return other.problem->kernel == verdict.problem->kernel &&
             bytes(other.problem) > bytes(verdict.problem);
    });
    (outgrown ? smaller : largest) += answer_row(verdict);
  }
  if (smaller.markup().empty()) return answer_table(largest);
  return answer_table(largest) +
         Html::element("details", tag("summary", "Smaller sizes") + answer_table(smaller));
}

Html cautions_section(const analysis::Comparison& comparison, const formats::BenchRecord& bench) {
  Html items;
  for (const std::string& fault : bench.faults()) {
    items += tag("li class=fault", "wrong result, left out of all figures: " + fault);
  }
  for (const std::string& warning : comparison.warnings()) items += tag("li", warning);
  return items;
}

Html trust_section(const analysis::BothComparisons& both) {
  const analysis::Comparison& comparison = both.shown();
  const analysis::Accuracy timeline = comparison.accuracy(model::Model::Timeline);
  if (timeline.all.cases == 0) return tag("p", "No prediction could be tested.");
  const analysis::Drift& drift = comparison.drift();
  const std::string two_way =
      drift.two_way ? fmt::format(", and {:+.1f}% both ways at once", 100 * *drift.two_way) : "";
  const std::string calls =
      drift.calls ? fmt::format(" The host's rate of calls drifted {:+.1f}%.", 100 * *drift.calls)
                  : "";
  return tag("p",
             fmt::format(
                 "Of {} verified cases, half were predicted within {} and nine in ten within "
                 "{}. The model's intervals are those of {}, and hold {} of the "
                 "measurements. After calibration the bus drifted {:+.1f}% H2D and "
                 "{:+.1f}% D2H{}.{}",
                 timeline.all.cases, percentage(timeline.all.median),
                 percentage(timeline.all.ninetieth), model::knowledge_words[comparison.knowledge()],
                 percentage(timeline.all.within_interval), 100 * drift.h2d, 100 * drift.d2h,
                 two_way, calls)) +
         tag("p", both.note()) +
         table({"Model", ">Median error", ">90th percentile", ">Worst",
                ">Time lost by its picks, mean", ">Worst"},
               accuracy_row("timeline", timeline) +
                   (comparison.is_refreshed()
                        ? accuracy_row("timeline, profile as stored",
                                       both.stored.accuracy(model::Model::Timeline))
                        : accuracy_row("timeline, profile refreshed",
                                       both.refreshed.accuracy(model::Model::Timeline))) +
                   accuracy_row("classic (2014)", comparison.accuracy(model::Model::Classic)));
}

Html contention_section(const model::Profile& profile) {
  std::vector<std::string> headings{"GB/s of", ">alone"};
  Html rows;
  for (const model::Path path : model::path_names.values()) {
    headings.push_back(fmt::format(">beside {}", model::path_words[path]));
    Html cells = tag("th", model::path_words[path]) +
                 number(fmt::format("{:.1f}", profile.alone(path) / 1_GBps));
    for (const model::Path other : model::path_names.values()) {
      const Rate rate = profile.paths[path].beside[other];
      const double lost = std::clamp(1 - rate / profile.alone(path), 0.0, 1.0);
      cells += tag(fmt::format("td class='number contended' style='--lost: {:.2f}'", lost),
                   other == path ? "" : fmt::format("{:.1f}", rate / 1_GBps));
    }
    rows += row(cells);
  }
  return table(headings, rows);
}

Html origin_section(const formats::Origin& profile, const formats::Origin& bench) {
  Html rows;
  const auto add = [&](std::string_view name, const auto& of) {
    rows += row(tag("th", name) + word(of(profile)) + word(of(bench)));
  };
  add("GPU", [](const formats::Origin& o) { return o.machine.gpu; });
  add("Link", [](const formats::Origin& o) {
    return o.machine.link ? o.machine.link->describe() : "unknown";
  });
  add("Host", [](const formats::Origin& o) { return o.machine.host + ", " + o.machine.cpu; });
  add("NUMA", [](const formats::Origin& o) { return o.machine.numa_binding; });
  add("Driver", [](const formats::Origin& o) { return o.machine.driver; });
  add("Toolkit", [](const formats::Origin& o) { return o.machine.toolkit; });
  add("Date", [](const formats::Origin& o) { return o.date; });
  add("Version", [](const formats::Origin& o) { return o.version + " (" + o.commit + ")"; });
  add("Command", [](const formats::Origin& o) { return o.command; });
  return table({"", "Profile", "Bench"}, rows);
}

}  // namespace overlap::plots
