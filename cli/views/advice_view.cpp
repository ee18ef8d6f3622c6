#include "cli/views/advice_view.hpp"

#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/quantity.hpp"
#include "traces/advice/words.hpp"

namespace overlap::cli {
namespace {

using formats::format_bytes;
using formats::format_time;
using formats::to_json_value;
using traces::Advice;
using traces::TraceAnswer;

Json copies_json(const traces::CopyTotals& totals) {
  return {{"count", totals.count},
          {"bytes", totals.bytes.count()},
          {"pageable_bytes", totals.pageable.count()}};
}

Json simulated_json(const Advice& advice) {
  Json changes = Json::array();
  for (const traces::Change change : traces::change_names.values()) {
    if (advice.changes.has(change)) changes.push_back(traces::change_names[change]);
  }
  return {{"changes", changes},
          {"predicted_s", to_json_value(advice.predicted)},
          {"once_s", to_json_value(advice.once)}};
}

Json advice_json(const Advice& advice) {
  Json edits = Json::array();
  for (const traces::Instruction& edit : advice.edits) {
    edits.push_back({{"edit", traces::edit_names[edit.edit]},
                     {"what", edit.what},
                     {"sites", edit.sites},
                     {"code", fmt::format("{}", fmt::join(edit.code, "\n\n"))}});
  }
  Json object = simulated_json(advice);
  object.update({{"low_s", to_json_value(advice.low)},
                 {"high_s", to_json_value(advice.high)},
                 {"summary", advice.summary},
                 {"proven", advice.grade == traces::Grade::Proven},
                 {"gpu_memory_bytes", advice.gpu_memory.count()},
                 {"edits", edits},
                 {"assumes", advice.assumes},
                 {"sites", advice.sites},
                 {"first_site", advice.sites.empty() ? "" : advice.sites.front()}});
  return object;
}

Json answer_json(const TraceAnswer& answer, const std::string& source) {
  const auto list = [](const std::vector<Advice>& all, Json (*convert)(const Advice&)) {
    Json items = Json::array();
    for (const Advice& each : all) items.push_back(convert(each));
    return items;
  };
  Json spent;
  for (const traces::Use use : traces::use_names.values())
    spent[std::string{traces::use_names[use]}] =
        to_json_value(answer.spent[static_cast<std::size_t>(use)]);
  Json kernels = Json::array();
  for (const auto& [name, count, time] : answer.longest_kernels)
    kernels.push_back({{"name", name}, {"count", count}, {"time_s", to_json_value(time)}});
  Json ruled_out = Json::array();
  for (const auto& [change, reason, sites] : answer.ruled_out)
    ruled_out.push_back({{"changes", Json::array({traces::change_names[change]})},
                         {"reason", reason},
                         {"sites", sites}});
  return {{"trace", source},
          {"recorded_s", to_json_value(answer.recorded)},
          {"replayed_s", to_json_value(answer.replayed)},
          {"kernels", answer.kernels},
          {"h2d", copies_json(answer.h2d)},
          {"d2h", copies_json(answer.d2h)},
          {"limit", traces::use_names[answer.limit()]},
          {"spent_s", spent},
          {"longest_kernels", kernels},
          {"advice", list(answer.advice, advice_json)},
          {"no_gain", list(answer.no_gain, advice_json)},
          {"suspected", answer.suspected ? advice_json(*answer.suspected) : Json{}},
          {"ruled_out", ruled_out},
          {"simulated", list(answer.simulated, simulated_json)},
          {"bus", answer.bus},
          {"assumptions", answer.assumptions},
          {"warnings", answer.warnings}};
}

std::string advice_text(const Advice& advice, const TraceAnswer& answer,
                        const std::string& verdict = {}) {
  std::string text = fmt::format("  {:>8}  {}\n", format_time(advice.predicted), advice.summary);
  const auto detail = [&](const std::string& line) {
    text += fmt::format("{:12}{}\n", "", printable(line));
  };
  if (!verdict.empty()) {
    detail(verdict);
    return text;
  }
  detail(traces::range_of_time(advice, answer));
  if (!advice.sites.empty()) detail(fmt::format("at {:.70}", fmt::join(advice.sites, ", ")));
  std::ranges::for_each(traces::conditions_of(advice), detail);
  return text;
}

std::string ruled_out_text(const TraceAnswer& answer) {
  std::string text = answer.ruled_out.empty() ? "" : "\nRuled out:\n";
  for (const auto& [change, reason, sites] : answer.ruled_out) {
    text += fmt::format("  {:>8}  {}\n", traces::change_names[change], printable(reason));
    if (!sites.empty()) text += fmt::format("{:12}at {:.70}\n", "", printable(sites.front()));
  }
  return text;
}

std::string fixes_text(const TraceAnswer& answer) {
  std::string text;
  for (const traces::Recipe& recipe : traces::recipes_of(answer)) {
    text += fmt::format("\n{}:\n", recipe.title);
    for (const traces::Instruction& edit : recipe.edits) {
      text += fmt::format("\n  {}{}\n", printable(traces::heading_of(edit)),
                          edit.code.empty() ? ", as above." : ":");
      std::istringstream lines{fmt::format("{}", fmt::join(edit.code, "\n\n"))};
      for (std::string line; std::getline(lines, line);)
        text += line.empty() ? "\n" : fmt::format("    {}\n", line);
    }
  }
  return text;
}

std::string facts_text(const TraceAnswer& answer) {
  Table spent{{"where the time goes", ">time", ">share"}};
  for (const traces::Use use : traces::use_names.values()) {
    const Seconds time = answer.spent[static_cast<std::size_t>(use)];
    if (time > 0.0005 * answer.replayed)
      spent.add({std::string{traces::use_words[use]}, format_time(time),
                 percent(time / answer.replayed)});
  }
  Table work{{"", ">count", ">bytes", ">pageable"}};
  for (const auto& [name, totals] : {std::pair{"H2D", answer.h2d}, {"D2H", answer.d2h}})
    work.add({name, std::to_string(totals.count), format_bytes(totals.bytes),
              format_bytes(totals.pageable)});
  work.add({"kernels", std::to_string(answer.kernels)});
  return fmt::format("\n{}\n{}\nRecorded in {}, and replayed in {}.\nThe bus: {}.\n{}",
                     spent.text(), work.text(), format_time(answer.recorded),
                     format_time(answer.replayed), printable(answer.bus),
                     bullets(answer.assumptions));
}

}  // namespace

View advice_view(const TraceAnswer& answer, const std::string& source) {
  std::string text = printable(traces::headline(answer)) + "\n";
  for (const std::string& warning : answer.warnings)
    text += fmt::format("Note that {}.\n", printable(warning));
  text += "\n";
  if (answer.advice.empty()) text += traces::nothing_to_gain(answer) + "\n";
  for (const Advice& advice : traces::shown_advice(answer)) text += advice_text(advice, answer);
  if (!answer.no_gain.empty()) text += "\nNot worth doing:\n";
  for (const Advice& advice : answer.no_gain)
    text += advice_text(advice, answer, traces::verdict_on(advice, answer));
  if (answer.suspected) text += "\nOnly suspected:\n" + advice_text(*answer.suspected, answer);
  return {text + ruled_out_text(answer) + fixes_text(answer) + facts_text(answer),
          answer_json(answer, source), "advice"};
}

View advice_view(const std::vector<View>& each) {
  View all{{}, {{"traces", Json::array()}, {"advice", Json::array()}}, "advice"};
  for (const View& view : each) {
    const auto source = view.data["trace"].get<std::string>();
    all.text +=
        fmt::format("{}== {}\n{}", all.text.empty() ? "" : "\n", printable(source), view.text);
    all.data["traces"].push_back(view.data);
    for (const Json& advice : view.data["advice"]) {
      all.data["advice"].push_back({{"trace", source}});
      all.data["advice"].back().update(advice);
    }
  }
  return all;
}

}  // namespace overlap::cli
