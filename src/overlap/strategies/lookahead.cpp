#include "overlap/strategies/lookahead.hpp"

#include <algorithm>

#include "overlap/plan/region_map.hpp"

namespace overlap {

std::vector<Outlook> look_ahead(std::span<const Buffer> buffers, std::span<const Turn> turns) {
  const bool evicts =
      std::ranges::any_of(turns, [](const Turn& turn) { return turn.evicts.any(); });
  std::vector<RegionMap<bool>> overwritten(buffers.size());
  std::vector<RegionMap<bool>> needed(buffers.size());
  std::vector<Outlook> outlooks(turns.size());
  for (std::size_t index = turns.size(); index-- > 0;) {
    const Turn& turn = turns[index];
    for (const auto& [id, region, traffic] : turn.footprint.writes) {
      if (evicts) needed.at(id).erase(region);
      if (id >= buffers.size() || !buffers[id].is_output()) continue;
      for (const Region last : overwritten[id].gaps(region)) {
        outlooks[index].results.push_back({id, last});
      }
      overwritten[id].assign(region, true);
    }
    if (!evicts) continue;
    for (const Access& read : turn.footprint.reads)
      needed.at(read.buffer).assign(read.region, true);
    for (BufferId id = 0; id < buffers.size(); ++id) {
      if (!turn.evicts[id]) continue;
      for (const Region part : needed[id].filled(buffers[id].whole())) {
        outlooks[index].still_needed.push_back({id, part});
      }
    }
  }
  return outlooks;
}

}  // namespace overlap
