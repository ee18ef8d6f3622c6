#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "overlap/bench/bus_watch.hpp"
#include "overlap/bench/options.hpp"
#include "overlap/runtime/venue.hpp"

namespace overlap {

/// What the problems of a bench have in common.
struct BenchContext {
  const BenchOptions& options;
  const BusWatch& bus;
  StreamPools& streams;
  std::vector<std::string>& warnings;
  std::function<void(std::string_view activity)> report;
};

/// Proves, verifies, times and traces every case of one problem.
ProblemRecord measure_problem(const Problem& problem, const BenchItem& item,
                              const BenchContext& context);

}  // namespace overlap
