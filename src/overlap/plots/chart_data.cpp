#include "overlap/plots/chart_data.hpp"

#include <set>

#include <fmt/format.h>

#include "overlap/analysis/steps.hpp"

namespace overlap {
namespace {

double milliseconds(Seconds time) { return rounded(time.count() * 1e3); }

Json bandwidth_rows(const ProfileRecord& record) {
  const std::optional<Link>& link = record.origin.machine.link;
  Json rows = Json::array();
  for (const Path path : path_names.values()) {
    const PathProfile& measured = record.profile.paths[path];
    const bool mapped = path == Path::MappedRead || path == Path::MappedWrite;
    const char* copy = is_pageable(path) ? "pageable copy"
                       : is_staged(path) ? "staged copy"
                                         : "pinned copy";
    for (const SweepPoint& point : measured.sweep) {
      if (point.transfers > 1) continue;
      const auto rate = [&](Seconds time) { return rounded(point.size / time / 1_GBps); };
      rows.push_back({{"way", way_of(path) == Way::In ? "Host to device" : "Device to host"},
                      {"path", mapped ? "mapped memory" : copy},
                      {"bytes", point.size.count()},
                      {"rate", rate(point.time.median)},
                      {"lower", rate(point.time.upper)},
                      {"upper", rate(point.time.lower)},
                      {"fit", rate(measured.fit.latency + point.size / measured.fit.rate)},
                      {"link", link ? link->describe() : ""},
                      {"limit", link ? Json(rounded(link->limit() / 1_GBps)) : Json{}}});
    }
  }
  return rows;
}

/// Lists rather than objects, since steps are most of the data.
Json step_rows(const Profile& profile, const CaseRecord& record) {
  Json rows = Json::array();
  const auto add = [&](const char* source, const std::vector<Interval>& intervals) {
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      const Step& step = record.outline.steps[i];
      rows.push_back({source, step.stream, step_names[step.kind], bus_bytes(step).count(),
                      milliseconds(intervals[i].start), milliseconds(intervals[i].end)});
    }
  };
  add("Predicted", predicted_steps(profile, record.outline));
  add("Traced", record.trace);
  return rows;
}

Json case_row(const ComparedCase& each, bool best) {
  const ProblemRecord& problem = *each.problem;
  const bool graph = each.record->outline.submission == Submission::Graph;
  return {{"name", case_name(problem, *each.record) + (graph ? " as a graph" : "")},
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

Json chart_data(const ProfileRecord& profile, const BenchRecord& bench,
                const Comparison& comparison, std::string_view label) {
  std::set<const CaseRecord*> best_of_strategy;
  for (const Verdict& verdict : comparison.verdicts(Model::Timeline)) {
    for (const ComparedCase& each : verdict.best) best_of_strategy.insert(each.record);
  }
  Json cases = Json::array();
  Json timelines = Json::array();
  for (const ComparedCase& each : comparison.cases()) {
    const CaseRecord& record = *each.record;
    if (!record.verified()) continue;
    const bool best = best_of_strategy.contains(&record);
    if ((best || !record.trace.empty()) && record.outline.steps.size() <= max_timeline_steps) {
      timelines.push_back({{"case", cases.size()},
                           {"traced", !record.trace.empty()},
                           {"steps", step_rows(profile.profile, record)}});
    }
    cases.push_back(case_row(each, best));
  }
  const auto source = [&](const Origin& origin) {
    return fmt::format("{}, {:.10}. {}", origin.machine.gpu, origin.date, label);
  };
  return {{"profileSource", source(profile.origin)},
          {"benchSource", source(bench.origin)},
          {"strategies", strategy_names.names},
          {"bandwidth", bandwidth_rows(profile)},
          {"cases", std::move(cases)},
          {"timelines", std::move(timelines)}};
}

}  // namespace overlap
