#pragma once

#include <exception>
#include <span>
#include <string>
#include <vector>

#include "overlap/bench/options.hpp"
#include "overlap/plan/progress.hpp"

namespace overlap {

struct BenchOutcome {
  BenchRecord record;
  std::vector<std::string> warnings;
  /// What ended the run early, if anything but an interruption did. The record keeps what was done.
  std::string failure;
  std::exception_ptr cause;
};

/// Verifies and times every case of every problem on the current device. A problem that does not
/// fit in memory is recorded as skipped, and the rest go on.
BenchOutcome run_bench(Origin origin, std::span<const BenchItem> items, const BenchOptions& options,
                       const Progress& progress = {});

}  // namespace overlap
