#pragma once

#include <span>
#include <string>
#include <vector>

#include "bench/backend.hpp"
#include "bench/options.hpp"
#include "bench/outcome.hpp"
#include "plan/progress.hpp"

namespace overlap::harness {

/// Verifies and times every case of every problem on the current device. A problem that does not
/// fit in memory, or needs another kind of GPU, is recorded as skipped, and the rest go on.
BenchOutcome run_bench(formats::Origin origin, std::span<const BenchItem> items,
                       const BenchOptions& options, const plan::Progress& progress = {},
                       const Backend& backend = {});

}  // namespace overlap::harness
