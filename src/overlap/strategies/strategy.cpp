#include "overlap/strategies/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "overlap/strategies/planner.hpp"

namespace overlap {
namespace {

template <class Predicate>
BufferSet pinned_where(const Workload& workload, Predicate predicate) {
  BufferSet set;
  for (BufferId id = 0; id < workload.buffers().size(); ++id) {
    set[id] = workload.buffers()[id].is_pinned() && predicate(workload.buffers()[id]);
  }
  return set;
}

BufferSet mappable(const Workload& workload) {
  return pinned_where(workload, [](const Buffer&) { return true; });
}

/// An in-out buffer has one address in the kernel, so it cannot be copied in and mapped out.
BufferSet pure_outputs(const Workload& workload) {
  return pinned_where(workload, [](const Buffer& buffer) { return !buffer.is_input(); });
}

BufferSet touched_once(const Workload& workload) {
  BufferSet set = mappable(workload);
  for (const Access& read : workload.footprint({workload.split(1).at(0), set}).reads) {
    if (read.traffic.gathers > 0 || read.traffic.bytes() > read.region.size()) {
      set.reset(read.buffer);
    }
  }
  return set;
}

/// Whether a second chunk would find a copy to overlap with the first.
bool has_copy_to_split(const Workload& workload, BufferSet mapped) {
  const Footprint first = workload.footprint({workload.split(2).at(0), mapped});
  const auto splits = [&](const Access& access) {
    return !mapped[access.buffer] && access.region != workload.buffers()[access.buffer].whole();
  };
  return std::ranges::any_of(first.reads, splits) || std::ranges::any_of(first.writes, splits);
}

Plan pipeline(const Workload& workload, BufferSet mapped, const PlanOptions& options) {
  std::vector<Launch> launches;
  for (const Piece& piece : workload.split(options.chunks)) launches.push_back({piece, mapped});

  // A launch that loads over the bus is held back by its loads, and needs no pace.
  const bool only_stores_cross = mapped.any() && mapped == pure_outputs(workload);
  if (!only_stores_cross || !workload.can_pace() || options.pacing.rate == Rate{}) {
    return schedule(workload, launches, options.streams, options.budget);
  }
  // The last launches have no copy left to spare. All share a stream, or their rates would add.
  const auto paced = static_cast<std::size_t>(
      std::ceil(options.pacing.share * static_cast<double>(launches.size() - 1)));
  for (std::size_t i = 0; i < paced; ++i) launches.at(i).pace = options.pacing.rate;
  return schedule(workload, launches, std::min<std::size_t>(options.streams, 3), options.budget);
}

}  // namespace

Plan make_plan(Strategy strategy, const Workload& workload, const PlanOptions& options) {
  switch (strategy) {
    case Strategy::Explicit: return pipeline(workload, {}, {});
    case Strategy::Implicit: return pipeline(workload, mappable(workload), {});
    case Strategy::Streams: return pipeline(workload, {}, options);
    case Strategy::Hybrid: return pipeline(workload, pure_outputs(workload), options);
    case Strategy::Mixed: break;
  }
  const BufferSet mapped = touched_once(workload);
  return pipeline(workload, mapped, has_copy_to_split(workload, mapped) ? options : PlanOptions{});
}

std::vector<Candidate> make_plans(const Workload& workload, std::span<const Strategy> strategies,
                                  std::span<const std::size_t> chunk_counts, PlanOptions options) {
  std::vector<Candidate> candidates;
  std::set<std::pair<Strategy, std::size_t>> seen;
  for (const Strategy strategy : strategies) {
    const bool maps = strategy != Strategy::Explicit && strategy != Strategy::Streams;
    if (maps && mappable(workload).none()) continue;
    for (const std::size_t chunks : chunk_counts) {
      options.chunks = chunks;
      Plan plan = make_plan(strategy, workload, options);
      if (options.budget && plan.device_memory() > options.budget) continue;
      if (seen.emplace(strategy, plan.chunks).second) {
        candidates.push_back({strategy, std::move(plan)});
      }
    }
  }
  return candidates;
}

}  // namespace overlap
