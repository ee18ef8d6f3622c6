#include "overlap/analysis/merging.hpp"

#include <algorithm>
#include <numeric>

namespace overlap {

const CaseRecord* best_case(const ProblemRecord& problem) {
  const auto best = std::ranges::min_element(problem.cases, {}, [](const CaseRecord& each) {
    return std::pair{!each.verified(), each.spread().median};
  });
  return best != problem.cases.end() && best->verified() ? &*best : nullptr;
}

std::optional<Seconds> Gain::total_apart() const {
  return apart.empty() ? std::nullopt : std::optional{std::reduce(apart.begin(), apart.end())};
}

Gain gain_of(const BenchRecord& bench, const ProblemRecord& problem, const CaseRecord& measured) {
  Gain gain{{}, bytes_saved(problem.apart, measured.outline.traffic())};
  for (const Part& part : problem.parts) {
    const auto alone = std::ranges::find_if(bench.problems, [&](const ProblemRecord& each) {
      return each.kernel == part.kernel && each.size == part.size;
    });
    const CaseRecord* best = alone == bench.problems.end() ? nullptr : best_case(*alone);
    if (best == nullptr) return {{}, gain.saved};
    gain.apart.push_back(best->spread().median * part.runs);
  }
  return gain;
}

}  // namespace overlap
