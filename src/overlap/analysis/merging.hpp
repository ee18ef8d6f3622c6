#pragma once

#include <optional>
#include <vector>

#include "overlap/analysis/comparison.hpp"

namespace overlap {

/// The fastest verified case, if there is one.
const CaseRecord* best_case(const ProblemRecord& problem);

/// What a sequence, or a mix of jobs, gained by running as one plan.
struct Gain {
  /// The best measured time of each part's runs by itself. Empty if the bench lacks one.
  std::vector<Seconds> apart;
  Bytes saved;

  [[nodiscard]] std::optional<Seconds> total_apart() const;
};

Gain gain_of(const BenchRecord& bench, const ProblemRecord& problem, const CaseRecord& measured);

}  // namespace overlap
