#pragma once

#include <span>

#include "overlap/bench/harness.hpp"
#include "overlap/cli/console.hpp"
#include "overlap/records/profile_file.hpp"

// All that the commands need of a GPU. A build without CUDA has only the refusals.

namespace overlap::cli {

/// Says which GPU it opened and how it was bound. Throws `NoDevice`.
Machine open_gpu(int index, Console& console);
ProfileRecord calibrate_gpu(Machine machine, Console& console);
BenchOutcome bench_gpu(const Machine& machine, std::span<const BenchItem> items,
                       const BenchOptions& options, Console& console);

}  // namespace overlap::cli
