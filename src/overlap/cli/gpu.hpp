#pragma once

#include <span>

#include "overlap/bench/harness.hpp"
#include "overlap/cli/console.hpp"
#include "overlap/cluster/sharing.hpp"
#include "overlap/records/profile_file.hpp"

// All that the commands need of a GPU. A build without CUDA has only the refusals.

namespace overlap::cli {

/// Throws `NoDevice`.
std::size_t count_gpus();
/// Says which GPU it opened and how it was bound. Throws `NoDevice`.
Machine open_gpu(int index, Console& console);
ProfileRecord calibrate_gpu(Machine machine, Console& console);
std::unique_ptr<Copier> open_copier(int index);
BenchOutcome bench_gpu(const Machine& machine, std::span<const BenchItem> items,
                       const BenchOptions& options, Console& console);

struct CalibratedBench {
  ProfileRecord profile;
  BenchOutcome bench;
};

/// Spreads a calibration's rounds over a bench, so that both meet the same moods of the bus.
CalibratedBench calibrate_and_bench_gpu(const Machine& machine, std::span<const BenchItem> items,
                                        const BenchOptions& options, Console& console);

}  // namespace overlap::cli
