#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "overlap/cli/views/select_views.hpp"
#include "overlap/records/quantity.hpp"

namespace overlap::cli {
namespace {

/// Beside the score of a rule that needs no model, without which a score says little.
std::string lines_of(const Tally& tally, std::string_view heading) {
  const auto& [favourite, wins] =
      *std::ranges::max_element(tally.wins, {}, [](const auto& each) { return each.second; });
  return fmt::format(
      "{}: right in {} of {}. Time lost: mean {}, worst {}.\n"
      "  Always picking {} would be right in {}{}.\n",
      heading, tally.right, tally.choices, percent(tally.mean_time_lost),
      percent(tally.worst_time_lost), favourite, wins,
      wins == tally.choices ? ", so this is an easy test" : "");
}

Json json_of(const Tally& tally) {
  return {{"choices", tally.choices},
          {"right", tally.right},
          {"wins", tally.wins},
          {"mean_time_lost", rounded(tally.mean_time_lost)},
          {"worst_time_lost", rounded(tally.worst_time_lost)}};
}

Json json_of(const Trial& trial) {
  return {{"kernel", trial.problem.kernel},
          {"size", trial.problem.size},
          {"pick", trial.pick},
          {"strategy", strategy_names[trial.plan.strategy]},
          {"chunks", trial.plan.chunks},
          {"predicted_s", to_json_value(trial.plan.time)},
          {"measured_s", to_json_value(trial.measured)},
          {"winner", trial.winner},
          {"lost_by_target", rounded(trial.lost_by_target)},
          {"lost_by_plan", rounded(trial.lost_by_plan)},
          {"thin", trial.thin}};
}

}  // namespace

View left_out_view(const LeftOutCheck& check) {
  Table table{{"kernel", "size", "pick", "plan", ">predicted", ">measured", ">error", "winner",
               ">time lost", "history"}};
  Json trials = Json::array();
  double mean_lost = 0;
  double worst_lost = 0;
  for (const Trial& trial : check.trials) {
    table.add({trial.problem.kernel, trial.problem.size, trial.pick,
               fmt::format("{}/{}", strategy_names[trial.plan.strategy], trial.plan.chunks),
               format_time(trial.plan.time), format_time(trial.measured),
               signed_percent(trial.plan.time / trial.measured - 1), trial.winner,
               percent(trial.lost_by_plan), trial.thin ? "thin" : ""});
    trials.push_back(json_of(trial));
    mean_lost += trial.lost_by_plan / static_cast<double>(check.trials.size());
    worst_lost = std::max(worst_lost, trial.lost_by_plan);
  }
  Json warnings = Json::array();
  if (!check.skipped.empty()) {
    warnings.push_back(fmt::format("not checked, as some target has no other size: {}",
                                   fmt::join(check.skipped, ", ")));
  }
  const ErrorSummary& errors = check.errors;
  return {
      fmt::format("Each problem is placed with its own size left out of every history.\n\n{}\n"
                  "{}  With the plan that was picked too, time lost: mean {}, worst {}.\n{}"
                  "Error of each target's predicted time: median {}, 90th percentile {}, "
                  "worst {}.\n",
                  table.text(), lines_of(check.targets, "The target"), percent(mean_lost),
                  percent(worst_lost), lines_of(check.pairs, "One strategy here against one there"),
                  percent(errors.median), percent(errors.ninetieth), percent(errors.worst)),
      {{"trials", trials},
       {"targets", json_of(check.targets)},
       {"pairs", json_of(check.pairs)},
       {"errors",
        {{"median", rounded(errors.median)},
         {"ninetieth", rounded(errors.ninetieth)},
         {"worst", rounded(errors.worst)}}},
       {"warnings", warnings}},
      "trials"};
}

}  // namespace overlap::cli
