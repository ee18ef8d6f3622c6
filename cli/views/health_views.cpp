#include "cli/views/health_views.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace overlap::cli {
namespace {

/// A table's name for a check or a metric. JSON and CSV keep the released ones.
std::string in_words(std::string_view name) {
  static const std::map<std::string_view, std::string_view> words{{"inbound rate", "H2D rate"},
                                                                  {"outbound rate", "D2H rate"},
                                                                  {"copy_in", "H2D"},
                                                                  {"copy_out", "D2H"},
                                                                  {"mapped_read", "mapped read"},
                                                                  {"mapped_write", "mapped write"},
                                                                  {"two_way", "two-way"}};
  return std::string{words.contains(name) ? words.at(name) : name};
}

std::string quantity(double value, const analysis::Metric& metric) {
  return fmt::format("{:.1f} {}", value, metric.unit);
}

/// What is amiss on which machine, as a table and as rows of data.
class Concerns {
 public:
  void add(const analysis::Node& node, std::string_view kind, std::string_view check,
           const std::string& found, const std::string& advice) {
    table_.add({node.source, node.host, std::string{kind}, in_words(check), found});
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

std::string group_text(const analysis::GpuGroup& group) {
  Table table{{"", ">lowest", ">median", ">highest"}};
  for (std::size_t v = 0; v < analysis::fleet_metrics.size(); ++v) {
    const auto [lowest, median, highest] = group.ranges[v];
    table.add({in_words(analysis::fleet_metrics[v].name),
               quantity(lowest, analysis::fleet_metrics[v]),
               quantity(median, analysis::fleet_metrics[v]),
               quantity(highest, analysis::fleet_metrics[v])});
  }
  return fmt::format(
      "{} x {}{}\n{}\n", group.size, printable(group.gpu),
      group.size < analysis::min_group_for_outliers ? ": too few to have outliers" : "",
      table.text());
}

Json group_json(const analysis::GpuGroup& group) {
  Json object{{"gpu", group.gpu}, {"machines", group.size}};
  for (std::size_t v = 0; v < analysis::fleet_metrics.size(); ++v) {
    const auto [lowest, median, highest] = group.ranges[v];
    object[std::string{analysis::fleet_metrics[v].name}] = {
        {"unit", analysis::fleet_metrics[v].unit},
        {"lowest", formats::rounded(lowest)},
        {"median", formats::rounded(median)},
        {"highest", formats::rounded(highest)}};
  }
  return object;
}

}  // namespace

View diagnosis_view(const std::string& subject, std::span<const analysis::Finding> findings) {
  Table table{{"check", "status", "found"}};
  std::string advice;
  Json rows = Json::array();
  for (const analysis::Finding& each : findings) {
    table.add({in_words(each.check), std::string{analysis::status_names[each.status]}, each.found});
    if (!each.advice.empty())
      advice += fmt::format("{}: {}\n", in_words(each.check), printable(each.advice));
    rows.push_back({{"check", each.check},
                    {"status", analysis::status_names[each.status]},
                    {"found", each.found},
                    {"advice", each.advice}});
  }
  const auto count = [&](analysis::Status status) {
    return std::ranges::count(findings, status, &analysis::Finding::status);
  };
  return {
      fmt::format("{}\n\n{}\n{}Warnings: {}. Notes: {}. Unknown: {}.\n", printable(subject),
                  table.text(), advice.empty() ? "" : advice + "\n",
                  count(analysis::Status::Warning), count(analysis::Status::Note),
                  count(analysis::Status::Unknown)),
      {{"subject", subject}, {"warnings", count(analysis::Status::Warning)}, {"findings", rows}},
      "findings"};
}

View fleet_view(std::span<const analysis::Node> nodes, std::span<const std::string> unreadable) {
  std::string text;
  Json groups = Json::array();
  Concerns concerns;
  for (const analysis::GpuGroup& group : analysis::survey(nodes)) {
    text += group_text(group);
    groups.push_back(group_json(group));
    for (const analysis::Outlier& each : group.outliers) {
      concerns.add(
          *each.node, "outlier", each.metric->name,
          fmt::format("{}, {} from the median of {}", quantity(each.value, *each.metric),
                      signed_percent(each.deviation()), quantity(each.median, *each.metric)),
          "Calibrate it again while it is idle, and diff it with a typical machine.");
    }
  }
  for (const analysis::Node& node : nodes) {
    for (const analysis::Finding& each : node.warnings) {
      concerns.add(node, analysis::status_names[each.status], each.check, each.found, each.advice);
    }
  }
  return {text + concerns.text(),
          {{"cohorts", groups}, {"concerns", concerns.rows()}, {"unreadable", unreadable}},
          "concerns"};
}

}  // namespace overlap::cli
