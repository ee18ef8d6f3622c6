#include "overlap/analysis/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

namespace overlap {
namespace {

/// Iglewicz and Hoaglin's rule: 3.5 standard deviations, estimated from the median deviation,
/// which the outliers themselves cannot widen.
double normal_reach(std::vector<double> values, double median) {
  for (double& value : values) value = std::abs(value - median);
  return 3.5 * 1.4826 * quantile(std::move(values), 0.5);
}

Cohort compare_alike(const std::vector<const Node*>& nodes) {
  Cohort cohort{nodes.front()->gpu, nodes.size()};
  for (std::size_t v = 0; v < vitals.size(); ++v) {
    std::vector<double> values;
    values.reserve(nodes.size());
    for (const Node* node : nodes) values.push_back(node->values[v]);
    const double median = quantile(values, 0.5);
    cohort.ranges[v] = {std::ranges::min(values), median, std::ranges::max(values)};
    if (nodes.size() < min_cohort_for_outliers) continue;

    const double reach = std::max(normal_reach(values, median), vitals[v].tolerance * median);
    for (const Node* node : nodes) {
      if (std::abs(node->values[v] - median) > reach) {
        cohort.outliers.push_back({node, &vitals[v], node->values[v], median});
      }
    }
  }
  std::ranges::stable_sort(cohort.outliers, std::greater{},
                           [](const Outlier& each) { return std::abs(each.deviation()); });
  return cohort;
}

}  // namespace

Node Node::of(std::string source, const ProfileRecord& record) {
  const Machine& machine = record.origin.machine;
  Node node{std::move(source), machine.host, machine.gpu};
  std::ranges::transform(vitals, node.values.begin(),
                         [&](const Vital& vital) { return vital.of(record.profile); });
  for (Finding& finding : diagnose(machine, &record.profile)) {
    if (finding.status == Status::Warning) node.warnings.push_back(std::move(finding));
  }
  return node;
}

std::vector<Cohort> survey(std::span<const Node> nodes) {
  std::map<std::string_view, std::vector<const Node*>> by_gpu;
  for (const Node& node : nodes) by_gpu[node.gpu].push_back(&node);
  std::vector<Cohort> cohorts;
  cohorts.reserve(by_gpu.size());
  for (const auto& [gpu, alike] : by_gpu) cohorts.push_back(compare_alike(alike));
  return cohorts;
}

}  // namespace overlap
