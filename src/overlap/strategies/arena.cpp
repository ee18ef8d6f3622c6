#include "overlap/strategies/arena.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace overlap {
namespace {

/// What cudaMalloc would give a buffer of its own.
constexpr std::size_t alignment = 256;

using Tenants = std::map<BufferId, Range>;

/// One task's turns on one device.
struct Visit {
  std::vector<Turn*> turns;
  BufferSet needs;
};

std::vector<Visit> visits_to(std::size_t device, std::span<Turn> turns) {
  std::vector<Visit> visits;
  for (Turn& turn : turns) {
    if (turn.device != device || turn.on_host) continue;
    if (visits.empty() || visits.back().turns.back()->task != turn.task) visits.emplace_back();
    visits.back().turns.push_back(&turn);
    for (const auto* accesses : {&turn.footprint.reads, &turn.footprint.writes}) {
      for (const Access& access : *accesses) visits.back().needs.set(access.buffer);
    }
    visits.back().needs &= ~turn.launch.mapped;
  }
  return visits;
}

class Arena {
 public:
  Arena(std::span<const Bytes> sizes, std::size_t capacity) : sizes_(sizes), capacity_(capacity) {}

  /// Makes room for the first visit, and returns the buffers that lose theirs.
  BufferSet admit(std::span<const Visit> visits) {
    Tenants staying = tenants_;
    std::optional<Tenants> next = with(visits.front().needs, staying);
    while (!next) {
      // Its own buffers are needed soonest, so they move only if they are in each other's way.
      staying.erase(std::ranges::max_element(staying, {}, [&](const auto& tenant) {
        return std::ranges::find_if(visits,
                                    [&](const Visit& visit) { return visit.needs[tenant.first]; });
      }));
      next = with(visits.front().needs, staying);
    }

    BufferSet evicted;
    for (const auto& [id, range] : tenants_) {
      // One that was let go, but whose place was not taken after all, stays.
      if (!next->contains(id) && is_free(*next, range)) next->emplace(id, range);
      evicted[id] = !next->contains(id) || next->at(id) != range;
    }
    tenants_ = std::move(*next);
    return evicted;
  }

  [[nodiscard]] const Tenants& tenants() const { return tenants_; }

 private:
  static bool is_free(const Tenants& tenants, Range range) {
    return std::ranges::all_of(
        tenants, [&](const auto& tenant) { return intersect(tenant.second, range).empty(); });
  }

  /// Adds those that are missing, the largest first, each at the lowest place that is free.
  [[nodiscard]] std::optional<Tenants> with(BufferSet needs, Tenants tenants) const {
    std::vector<BufferId> missing;
    for (BufferId id = 0; id < sizes_.size(); ++id) {
      if (needs[id] && !tenants.contains(id)) missing.push_back(id);
    }
    std::ranges::stable_sort(missing, std::greater{}, [&](BufferId id) { return sizes_[id]; });
    for (const BufferId id : missing) {
      const std::size_t size = round_up(sizes_[id].count(), alignment);
      std::vector<std::size_t> starts{0};
      for (const auto& [other, range] : tenants) starts.push_back(range.end);
      std::erase_if(starts, [&](std::size_t start) {
        return start + size > capacity_ || !is_free(tenants, {start, start + size});
      });
      if (starts.empty()) return std::nullopt;
      const std::size_t start = std::ranges::min(starts);
      tenants[id] = {start, start + size};
    }
    return tenants;
  }

  std::span<const Bytes> sizes_;
  std::size_t capacity_;
  Tenants tenants_;
};

}  // namespace

Bytes share_arena(std::span<const Bytes> sizes, std::span<Turn> turns, std::size_t devices,
                  Bytes budget) {
  std::size_t used = alignment;
  for (std::size_t device = 0; device < devices; ++device) {
    const std::vector<Visit> visits = visits_to(device, turns);
    std::size_t capacity = budget.count();
    for (const Visit& visit : visits) {
      std::size_t needed = 0;
      for (BufferId id = 0; id < sizes.size(); ++id) {
        if (visit.needs[id]) needed += round_up(sizes[id].count(), alignment);
      }
      capacity = std::max(capacity, needed);
    }

    Arena arena{sizes, capacity};
    for (std::size_t index = 0; index < visits.size(); ++index) {
      visits[index].turns.front()->evicts = arena.admit(std::span{visits}.subspan(index));
      std::vector<std::ptrdiff_t> shifts(sizes.size());
      for (const auto& [id, range] : arena.tenants()) {
        shifts[id] = -static_cast<std::ptrdiff_t>(range.begin);
        used = std::max(used, range.end);
      }
      for (Turn* turn : visits[index].turns) turn->launch.shifts = shifts;
    }
  }
  return Bytes{used};
}

}  // namespace overlap
