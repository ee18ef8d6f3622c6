#include "strategies/lookahead.hpp"

#include <algorithm>

#include "plan/region_map.hpp"

namespace overlap::strategies {

std::vector<LaterUses> look_ahead(std::span<const Buffer> buffers,
                                  std::span<const PendingLaunch> launches) {
  const bool evicts = std::ranges::any_of(
      launches, [](const PendingLaunch& pending) { return pending.evicts.any(); });
  std::vector<plan::RegionMap<bool>> overwritten(buffers.size());
  std::vector<plan::RegionMap<bool>> needed(buffers.size());
  std::vector<LaterUses> later_uses(launches.size());
  for (std::size_t index = launches.size(); index-- > 0;) {
    const PendingLaunch& pending = launches[index];
    for (const auto& [id, region, traffic] : pending.footprint.writes) {
      if (evicts) needed.at(id).erase(region);
      if (id >= buffers.size() || !buffers[id].is_output()) continue;
      for (const Region last : overwritten[id].gaps(region)) {
        later_uses[index].results.push_back({id, last});
      }
      overwritten[id].assign(region, true);
    }
    if (!evicts) continue;
    for (const Access& read : pending.footprint.reads)
      needed.at(read.buffer).assign(read.region, true);
    for (BufferId id = 0; id < buffers.size(); ++id) {
      if (!pending.evicts[id]) continue;
      for (const Region part : needed[id].filled(buffers[id].whole())) {
        later_uses[index].still_needed.push_back({id, part});
      }
    }
  }
  return later_uses;
}

}  // namespace overlap::strategies
