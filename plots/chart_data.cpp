#include "plots/chart_data.hpp"

#include <set>

#include <fmt/format.h>

#include "model/steps.hpp"

namespace overlap::plots {
namespace {

double milliseconds(Seconds time) { return formats::rounded(time.count() * 1e3); }

formats::Json bandwidth_rows(const formats::ProfileRecord& record) {
  const std::optional<machine::Link>& link = record.origin.machine.link;
  formats::Json rows = formats::Json::array();
  for (const model::Path path : model::path_names.values()) {
    const model::PathProfile& measured = record.profile.paths[path];
    const bool mapped = path == model::Path::MappedRead || path == model::Path::MappedWrite;
    const char* copy = model::is_pageable(path) ? "pageable copy"
                       : model::is_staged(path) ? "staged copy"
                                                : "pinned copy";
    for (const model::SweepPoint& point : measured.sweep) {
      if (point.transfers > 1) continue;
      const auto rate = [&](Seconds time) { return formats::rounded(point.size / time / 1_GBps); };
      rows.push_back(
          {{"way", model::direction_of(path) == plan::BusDirection::H2D ? "Host to device"
                                                                        : "Device to host"},
           {"path", mapped ? "mapped memory" : copy},
           {"bytes", point.size.count()},
           {"rate", rate(point.time.median)},
           {"lower", rate(point.time.upper)},
           {"upper", rate(point.time.lower)},
           {"fit", rate(measured.fit.latency + point.size / measured.fit.rate)},
           {"link", link ? link->describe() : ""},
           {"limit",
            link ? formats::Json(formats::rounded(link->limit() / 1_GBps)) : formats::Json{}}});
    }
  }
  return rows;
}

/// Lists rather than objects, since steps are most of the data.
formats::Json step_rows(const model::Profile& profile, const formats::CaseRecord& record) {
  formats::Json rows = formats::Json::array();
  const auto add = [&](const char* source, const std::vector<plan::Interval>& intervals) {
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      const model::Step& step = record.outline.steps[i];
      rows.push_back({source, step.stream, model::step_words[step.kind],
                      model::bus_bytes(step).count(), milliseconds(intervals[i].start),
                      milliseconds(intervals[i].end)});
    }
  };
  add("Predicted", model::predicted_steps(profile, record.outline));
  add("Traced", record.trace);
  return rows;
}

formats::Json case_row(const analysis::ComparedCase& each, bool best) {
  const formats::ProblemRecord& problem = *each.problem;
  const bool graph = each.record->outline.submission == plan::Submission::Graph;
  return {{"name", formats::case_name(problem, *each.record) + (graph ? " as a graph" : "")},
          {"kernel", problem.kernel},
          {"preset", problem.preset},
          {"bytes", (problem.volume.in + problem.volume.out).count()},
          {"strategy", strategy_names[each.record->strategy]},
          {"chunks", each.record->chunks},
          {"graph", graph},
          {"best", best},
          {"measured", milliseconds(each.measured.median)},
          {"lower", milliseconds(each.measured.lower)},
          {"upper", milliseconds(each.measured.upper)},
          {"timeline", milliseconds(each.timeline)},
          {"classic", milliseconds(each.classic)},
          {"floor", milliseconds(each.floor)}};
}

}  // namespace

formats::Json chart_data(const formats::ProfileRecord& profile, const formats::BenchRecord& bench,
                         const analysis::Comparison& comparison, std::string_view label) {
  std::set<const formats::CaseRecord*> best_of_strategy;
  for (const analysis::Verdict& verdict : comparison.verdicts(model::Model::Timeline)) {
    for (const analysis::ComparedCase& each : verdict.best) best_of_strategy.insert(each.record);
  }
  formats::Json cases = formats::Json::array();
  formats::Json timelines = formats::Json::array();
  for (const analysis::ComparedCase& each : comparison.cases()) {
    const formats::CaseRecord& record = *each.record;
    if (!record.verified()) continue;
    const bool best = best_of_strategy.contains(&record);
    if ((best || !record.trace.empty()) && record.outline.steps.size() <= max_timeline_steps) {
      timelines.push_back({{"case", cases.size()},
                           {"traced", !record.trace.empty()},
                           {"steps", step_rows(comparison.profile(), record)}});
    }
    cases.push_back(case_row(each, best));
  }
  const auto source = [&](const formats::Origin& origin) {
    return fmt::format("{}, {:.10}. {}", origin.machine.gpu, origin.date, label);
  };
  return {{"profileSource", source(profile.origin)},
          {"benchSource", source(bench.origin)},
          {"strategies", strategy_names.names},
          {"bandwidth", bandwidth_rows(profile)},
          {"cases", std::move(cases)},
          {"timelines", std::move(timelines)}};
}

}  // namespace overlap::plots
