#include "cli/views/answer_view.hpp"

#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/quantity.hpp"

namespace overlap::cli {
namespace {

/// A gain smaller than this is not worth the code, and is within the model's error.
constexpr double worthwhile = 1.03;

std::string verdict_of(const analysis::Answer& answer) {
  const model::Prediction& best = answer.ranked.front();
  const std::optional<Seconds> plain = answer.explicit_time;
  if (plain && *plain < worthwhile * best.time) {
    return fmt::format("Overlap gains nothing here: explicit takes {}, and the limit is {}.",
                       formats::format_time(*plain), model::limit_words[best.limit]);
  }
  return fmt::format("Use {}{}: {}{}. The limit is {}.", strategy_names[best.strategy],
                     best.chunks > 1 ? fmt::format(" with {} chunks", best.chunks) : "",
                     formats::format_time(best.time),
                     plain ? fmt::format(", {:.2f} x as fast as explicit", *plain / best.time) : "",
                     model::limit_words[best.limit]);
}

/// How the best plan shares out the work and orders the jobs, and what it gains over separate runs.
void add_arrangement(const analysis::Answer& answer, std::string& text, Json& data) {
  const model::Prediction& best = answer.ranked.front();
  if (best.options.shares.size() > 1) {
    std::vector<std::string> shares;
    for (const double share : best.options.shares) {
      shares.push_back(percent(share));
      data["shares"].push_back(formats::rounded(share));
    }
    text += fmt::format("The GPUs' shares of the work: {}.\n", fmt::join(shares, ", "));
  }
  if (answer.times_apart.empty()) return;

  const Seconds apart = std::reduce(answer.times_apart.begin(), answer.times_apart.end());
  const Bytes saved = plan::bytes_saved(answer.bytes_apart, best.traffic);
  text +=
      fmt::format("One after another, each at its best, they take {}: {:.2f} x as long.{}\n",
                  formats::format_time(apart), apart / best.time,
                  saved ? fmt::format(" One plan saves {}.", formats::format_bytes(saved)) : "");
  data["apart_s"] = formats::to_json_value(apart);
  data["saved_bytes"] = saved.count();

  Table jobs{{"job, in order", ">finishes", ">one after another"}};
  Seconds in_turn{};
  for (const std::size_t job : best.options.order) {
    in_turn += answer.times_apart[job];
    jobs.add({answer.jobs[job], formats::format_time(best.finishes[job]),
              formats::format_time(in_turn)});
    data["jobs"].push_back({{"job", answer.jobs[job]},
                            {"finish_s", formats::to_json_value(best.finishes[job])},
                            {"apart_finish_s", formats::to_json_value(in_turn)}});
  }
  if (!jobs.empty()) text += "\n" + jobs.text();
}

}  // namespace

View answer_view(const analysis::Answer& answer) {
  Table table{{"strategy", ">chunks", ">predicted", "90% interval", ">x floor", "limited by"}};
  Json candidates = Json::array();
  for (const model::Prediction& each : answer.ranked) {
    table.add({std::string{strategy_names[each.strategy]}, std::to_string(each.chunks),
               formats::format_time(each.time),
               formats::format_time(each.low) + " to " + formats::format_time(each.high),
               fmt::format("{:.2f}", each.time / answer.floor),
               std::string{model::limit_words[each.limit]}});
    candidates.push_back({{"strategy", strategy_names[each.strategy]},
                          {"chunks", each.chunks},
                          {"predicted_s", formats::to_json_value(each.time)},
                          {"low_s", formats::to_json_value(each.low)},
                          {"high_s", formats::to_json_value(each.high)},
                          {"limit", model::limit_names[each.limit]}});
  }
  std::string left_out;
  Json left_out_rows = Json::array();
  for (const auto& [strategy, chunks, reason] : answer.left_out) {
    left_out += fmt::format("Left out: {}{}, since {}.\n", strategy_names[strategy],
                            chunks > 1 ? fmt::format(" with {} chunks", chunks) : "", reason);
    left_out_rows.push_back(
        {{"strategy", strategy_names[strategy]}, {"chunks", chunks}, {"reason", reason}});
  }
  std::string arrangement;
  Json more = Json::object();
  add_arrangement(answer, arrangement, more);
  View view{
      fmt::format("{}\n{}\n{}\n{} in, {} out, kernel {}. No strategy can beat the floor, {}.\n"
                  "The bus: {}.\nAssumed:\n  - {}\n",
                  verdict_of(answer), arrangement, table.text() + left_out,
                  formats::format_bytes(answer.volume.in), formats::format_bytes(answer.volume.out),
                  formats::format_time(answer.kernel_time), formats::format_time(answer.floor),
                  answer.bus, fmt::join(answer.assumptions, "\n  - ")),
      {{"verdict", verdict_of(answer)},
       {"candidates", candidates},
       {"left_out", left_out_rows},
       {"in_bytes", answer.volume.in.count()},
       {"out_bytes", answer.volume.out.count()},
       {"kernel_s", formats::to_json_value(answer.kernel_time)},
       {"floor_s", formats::to_json_value(answer.floor)},
       {"bus", answer.bus},
       {"assumptions", answer.assumptions},
       {"warnings", answer.warnings}},
      "candidates"};
  view.data.update(more);
  return view;
}

}  // namespace overlap::cli
