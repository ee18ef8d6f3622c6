#include "overlap/strategies/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "overlap/strategies/layout.hpp"
#include "overlap/strategies/ordering.hpp"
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
  return pinned_where(
      workload, [](const Buffer& buffer) { return buffer.direction != Direction::Intermediate; });
}

/// Those of `set` that only one task's kernel touches. The others are worth having on the device.
BufferSet unshared(const Workload& workload, BufferSet set) {
  BufferSet seen;
  for (const Piece& whole : workload.split(1)) {
    if (workload.runs_on_host(workload.task_of(whole))) continue;
    const Footprint footprint = workload.footprint({whole});
    BufferSet touched;
    for (const Access& read : footprint.reads) touched.set(read.buffer);
    for (const Access& write : footprint.writes) touched.set(write.buffer);
    set &= ~(seen & touched);
    seen |= touched;
  }
  return set;
}

/// An in-out buffer has one address in the kernel, so it cannot be copied in and mapped out.
BufferSet pure_outputs(const Workload& workload) {
  return unshared(workload, pinned_where(workload, [](const Buffer& buffer) {
                    return buffer.direction == Direction::Out;
                  }));
}

BufferSet touched_once(const Workload& workload) {
  const BufferSet candidates = unshared(workload, mappable(workload));
  BufferSet set = candidates;
  for (const Piece& whole : workload.split(1)) {
    for (const Access& read : workload.footprint({whole, candidates}).reads) {
      if (read.traffic.gathers > 0 || read.traffic.bytes() > read.region.size()) {
        set.reset(read.buffer);
      }
    }
  }
  return set;
}

/// Whether a second chunk would find a copy to overlap with the first.
bool has_copy_to_split(const Workload& workload, BufferSet mapped) {
  const auto splits = [&](const Access& access) {
    return !mapped[access.buffer] && access.region != workload.buffers()[access.buffer].whole();
  };
  return std::ranges::any_of(workload.split(2), [&](const Piece& piece) {
    const Footprint half = workload.footprint({piece, mapped});
    return std::ranges::any_of(half.reads, splits) || std::ranges::any_of(half.writes, splits);
  });
}

/// Paces the launches that have copies beside them. The last ones have no copy left to spare.
void pace(std::vector<Turn>& turns, std::size_t device, Pacing pacing) {
  std::vector<Launch*> launches;
  for (Turn& turn : turns) {
    if (turn.device == device && !turn.on_host) launches.push_back(&turn.launch);
  }
  if (launches.empty()) return;
  launches.resize(static_cast<std::size_t>(
      std::round(pacing.share * static_cast<double>(launches.size() - 1))));
  for (Launch* launch : launches) launch->pace = pacing.rate;
}

Plan pipeline(const Workload& workload, BufferSet mapped, const PlanOptions& options) {
  std::vector<Turn> turns = order_turns(workload, mapped, options);
  const std::size_t devices = options.shares.size();
  std::size_t streams = std::min(options.streams, devices == 1 ? max_streams : 4);

  // A launch that loads over the bus is held back by its loads, and needs no pace.
  const bool only_stores_cross = mapped.any() && mapped == pure_outputs(workload);
  if (only_stores_cross && workload.can_pace() && options.pacing.rate > Rate{}) {
    Pacing pacing = options.pacing;
    // With no room to run ahead, the copies go on to the end.
    if (exceeds(workload.buffers(), mapped, options.budget)) pacing.share = 1;
    for (std::size_t device = 0; device < devices; ++device) pace(turns, device, pacing);
    // Launches that each keep a pace take one stream, or their rates would add. Others take two, so
    // that those with no pace do not start long before their time.
    if (!workload.shares_pace()) streams = std::min<std::size_t>(streams, 3);
    if (pacing.share < 1) streams = std::min<std::size_t>(streams, 4);
  }
  return schedule(workload, std::move(turns), devices, streams, options.budget);
}

PlanOptions uncut(PlanOptions options) {
  options.chunks = 1;
  options.pacing = {};
  return options;
}

PlanOptions serial(PlanOptions options) {
  options.streams = 1;
  return uncut(std::move(options));
}

}  // namespace

Plan make_plan(Strategy strategy, const Workload& workload, const PlanOptions& options) {
  switch (strategy) {
    case Strategy::Explicit: return pipeline(workload, {}, serial(options));
    case Strategy::Implicit: return pipeline(workload, mappable(workload), serial(options));
    case Strategy::Streams: return pipeline(workload, {}, options);
    case Strategy::Hybrid: return pipeline(workload, pure_outputs(workload), options);
    case Strategy::Mixed: break;
  }
  const BufferSet mapped = touched_once(workload);
  return pipeline(workload, mapped, has_copy_to_split(workload, mapped) ? options : uncut(options));
}

std::vector<std::size_t> chunk_counts_for(const Workload& workload, Bytes budget,
                                          std::size_t how_many) {
  Bytes needed;
  for (const Buffer& buffer : workload.buffers()) needed += buffer.allocation();
  const bool has_slots = budget && workload.tasks() == 1;
  std::size_t chunks = 1;
  while (has_slots && needed / chunks > budget && chunks << how_many <= max_chunks) chunks *= 2;
  std::vector<std::size_t> counts;
  for (; counts.size() < how_many; chunks *= 2) counts.push_back(chunks);
  return counts;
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
        candidates.push_back({strategy, std::move(plan), options});
      }
    }
  }
  return candidates;
}

}  // namespace overlap
