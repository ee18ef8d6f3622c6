#include "overlap/cli/views/health_views.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace overlap::cli {
namespace {

std::string quantity(double value, const Vital& vital) {
  return fmt::format("{:.1f} {}", value, vital.unit);
}

/// What is amiss on which machine, as a table and as rows of data.
class Concerns {
 public:
  void add(const Node& node, std::string_view kind, std::string_view check,
           const std::string& found, const std::string& advice) {
    table_.add({node.source, node.host, std::string{kind}, std::string{check}, found});
    rows_.push_back({{"file", node.source},
                     {"host", node.host},
                     {"gpu", node.gpu},
                     {"kind", kind},
                     {"check", check},
                     {"found", found},
                     {"advice", advice}});
  }
  [[nodiscard]] std::string text() const {
    return table_.empty() ? "No outliers and no warnings.\n"
                          : table_.text() + "\nFor what to do, run overlap doctor on one file.\n";
  }
  [[nodiscard]] const Json& rows() const { return rows_; }

 private:
  Table table_{{"file", "host", "kind", "check", "found"}};
  Json rows_ = Json::array();
};

std::string cohort_text(const Cohort& cohort) {
  Table table{{"", ">lowest", ">median", ">highest"}};
  for (std::size_t v = 0; v < vitals.size(); ++v) {
    const auto [lowest, median, highest] = cohort.ranges[v];
    table.add({std::string{vitals[v].name}, quantity(lowest, vitals[v]),
               quantity(median, vitals[v]), quantity(highest, vitals[v])});
  }
  return fmt::format("{} x {}{}\n{}\n", cohort.size, cohort.gpu,
                     cohort.size < min_cohort_for_outliers ? ": too few to have outliers" : "",
                     table.text());
}

Json cohort_json(const Cohort& cohort) {
  Json object{{"gpu", cohort.gpu}, {"machines", cohort.size}};
  for (std::size_t v = 0; v < vitals.size(); ++v) {
    const auto [lowest, median, highest] = cohort.ranges[v];
    object[std::string{vitals[v].name}] = {{"unit", vitals[v].unit},
                                           {"lowest", rounded(lowest)},
                                           {"median", rounded(median)},
                                           {"highest", rounded(highest)}};
  }
  return object;
}

}  // namespace

View diagnosis_view(const std::string& subject, std::span<const Finding> findings) {
  Table table{{"check", "status", "found"}};
  std::string advice;
  Json rows = Json::array();
  for (const Finding& each : findings) {
    table.add({std::string{each.check}, std::string{status_names[each.status]}, each.found});
    if (!each.advice.empty()) advice += fmt::format("{}: {}\n", each.check, each.advice);
    rows.push_back({{"check", each.check},
                    {"status", status_names[each.status]},
                    {"found", each.found},
                    {"advice", each.advice}});
  }
  const auto count = [&](Status status) {
    return std::ranges::count(findings, status, &Finding::status);
  };
  return {fmt::format("{}\n\n{}\n{}Warnings: {}. Notes: {}. Unknown: {}.\n", subject, table.text(),
                      advice.empty() ? "" : advice + "\n", count(Status::Warning),
                      count(Status::Note), count(Status::Unknown)),
          {{"subject", subject}, {"warnings", count(Status::Warning)}, {"findings", rows}},
          "findings"};
}

View fleet_view(std::span<const Node> nodes, std::span<const std::string> unreadable) {
  std::string text;
  Json cohorts = Json::array();
  Concerns concerns;
  for (const Cohort& cohort : survey(nodes)) {
    text += cohort_text(cohort);
    cohorts.push_back(cohort_json(cohort));
    for (const Outlier& each : cohort.outliers) {
      concerns.add(
          *each.node, "outlier", each.vital->name,
          fmt::format("{}, {} from the median of {}", quantity(each.value, *each.vital),
                      signed_percent(each.deviation()), quantity(each.median, *each.vital)),
          "Calibrate it again while it is idle, and diff it with a typical machine.");
    }
  }
  for (const Node& node : nodes) {
    for (const Finding& each : node.warnings) {
      concerns.add(node, status_names[each.status], each.check, each.found, each.advice);
    }
  }
  return {text + concerns.text(),
          {{"cohorts", cohorts}, {"concerns", concerns.rows()}, {"unreadable", unreadable}},
          "concerns"};
}

}  // namespace overlap::cli
