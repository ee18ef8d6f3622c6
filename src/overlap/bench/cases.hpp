#pragma once

#include <vector>

#include "overlap/bench/options.hpp"

namespace overlap {

/// The plans that a bench runs for a problem. The tasks' times are needed only to split it.
std::vector<Candidate> plan_cases(const Workload& workload, const BenchItem& item,
                                  const BenchOptions& options, Pacing pacing,
                                  const TaskTimes& times);

}  // namespace overlap
