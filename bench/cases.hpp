#pragma once

#include <vector>

#include "bench/options.hpp"

namespace overlap::harness {

/// The plans that a bench runs for a problem. The tasks' times are needed only to split it.
std::vector<strategies::Candidate> plan_cases(const Workload& workload, const BenchItem& item,
                                              const BenchOptions& options,
                                              strategies::Pacing pacing,
                                              const model::TaskTimes& times);

}  // namespace overlap::harness
