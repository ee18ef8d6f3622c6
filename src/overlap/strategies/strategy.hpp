#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "overlap/plan/names.hpp"
#include "overlap/plan/plan.hpp"

namespace overlap {

enum class Strategy : std::uint8_t {
  Explicit,  // copy all in, compute, copy all out
  Implicit,  // the kernel works on mapped host memory
  Streams,   // copy in, compute and copy out, in chunks that overlap
  Hybrid,    // copy in by chunks; the kernel writes to mapped memory
  Mixed,     // copy what is re-read or gathered, and map what is touched once
};

inline constexpr Names<Strategy, 5> strategy_names{
    "strategy", {"explicit", "implicit", "streams", "hybrid", "mixed"}};

constexpr std::size_t max_chunks = 65536;
constexpr std::size_t max_streams = 128;

struct PlanOptions {
  std::size_t chunks = 1;
  /// CUDA has eight hardware queues by default. Further streams share them and block each other.
  std::size_t streams = 8;
  /// The rate for mapped stores that run beside inbound copies. Zero lets them take the bus.
  Rate pace;
};

/// Explicit and implicit make one chunk whatever the options say, and so does mixed when it has no
/// copy to split. Pageable buffers are always copied.
Plan make_plan(Strategy strategy, const Workload& workload, const PlanOptions& options = {});

struct Candidate {
  Strategy strategy;
  Plan plan;
};

/// The plan of each strategy at each chunk count, less those that come out with the same count.
/// Strategies that map are left out if no buffer is pinned.
std::vector<Candidate> make_plans(const Workload& workload, std::span<const Strategy> strategies,
                                  std::span<const std::size_t> chunk_counts, PlanOptions options);

}  // namespace overlap
