#include "strategies/arena.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace overlap::strategies {
namespace {

/// What cudaMalloc would give a buffer of its own.
constexpr std::size_t alignment = 256;

using Allocations = std::map<BufferId, Range>;

/// One task's launches on one device.
struct TaskLaunches {
  std::vector<PendingLaunch*> launches;
  BufferSet needs;
};

std::vector<TaskLaunches> tasks_on(std::size_t device, std::span<PendingLaunch> launches) {
  std::vector<TaskLaunches> tasks;
  for (PendingLaunch& pending : launches) {
    if (pending.device != device || pending.on_host) continue;
    if (tasks.empty() || tasks.back().launches.back()->task != pending.task) tasks.emplace_back();
    tasks.back().launches.push_back(&pending);
    for (const auto* accesses : {&pending.footprint.reads, &pending.footprint.writes}) {
      for (const Access& access : *accesses) tasks.back().needs.set(access.buffer);
    }
    tasks.back().needs &= ~pending.launch.mapped;
  }
  return tasks;
}

class Arena {
 public:
  Arena(std::span<const Bytes> sizes, std::size_t capacity) : sizes_(sizes), capacity_(capacity) {}

  /// Makes room for the first visit, and returns the buffers that lose theirs.
  BufferSet admit(std::span<const TaskLaunches> tasks) {
    Allocations staying = allocations_;
    std::optional<Allocations> next = with(tasks.front().needs, staying);
    while (!next) {
      // Its own buffers are needed soonest, so they move only if they are in each other's way.
      staying.erase(std::ranges::max_element(staying, {}, [&](const auto& allocation) {
        return std::ranges::find_if(
            tasks, [&](const TaskLaunches& task) { return task.needs[allocation.first]; });
      }));
      next = with(tasks.front().needs, staying);
    }

    BufferSet evicted;
    for (const auto& [id, range] : allocations_) {
      // One that was let go, but whose place was not taken after all, stays.
      if (!next->contains(id) && is_free(*next, range)) next->emplace(id, range);
      evicted[id] = !next->contains(id) || next->at(id) != range;
    }
    allocations_ = std::move(*next);
    return evicted;
  }

  [[nodiscard]] const Allocations& allocations() const { return allocations_; }

 private:
  static bool is_free(const Allocations& allocations, Range range) {
    return std::ranges::all_of(allocations, [&](const auto& allocation) {
      return intersect(allocation.second, range).empty();
    });
  }

  /// Adds those that are missing, the largest first, each at the lowest place that is free.
  [[nodiscard]] std::optional<Allocations> with(BufferSet needs, Allocations allocations) const {
    std::vector<BufferId> missing;
    for (BufferId id = 0; id < sizes_.size(); ++id) {
      if (needs[id] && !allocations.contains(id)) missing.push_back(id);
    }
    std::ranges::stable_sort(missing, std::greater{}, [&](BufferId id) { return sizes_[id]; });
    for (const BufferId id : missing) {
      const std::size_t size = round_up(sizes_[id].count(), alignment);
      std::vector<std::size_t> starts{0};
      for (const auto& [other, range] : allocations) starts.push_back(range.end);
      std::erase_if(starts, [&](std::size_t start) {
        return start + size > capacity_ || !is_free(allocations, {start, start + size});
      });
      if (starts.empty()) return std::nullopt;
      const std::size_t start = std::ranges::min(starts);
      allocations[id] = {start, start + size};
    }
    return allocations;
  }

  std::span<const Bytes> sizes_;
  std::size_t capacity_;
  Allocations allocations_;
};

}  // namespace

Bytes share_arena(std::span<const Bytes> sizes, std::span<PendingLaunch> launches,
                  std::size_t devices, Bytes budget) {
  std::size_t used = alignment;
  for (std::size_t device = 0; device < devices; ++device) {
    const std::vector<TaskLaunches> tasks = tasks_on(device, launches);
    std::size_t capacity = budget.count();
    for (const TaskLaunches& task : tasks) {
      std::size_t needed = 0;
      for (BufferId id = 0; id < sizes.size(); ++id) {
        if (task.needs[id]) needed += round_up(sizes[id].count(), alignment);
      }
      capacity = std::max(capacity, needed);
    }

    Arena arena{sizes, capacity};
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      tasks[index].launches.front()->evicts = arena.admit(std::span{tasks}.subspan(index));
      std::vector<std::ptrdiff_t> shifts(sizes.size());
      for (const auto& [id, range] : arena.allocations()) {
        shifts[id] = -static_cast<std::ptrdiff_t>(range.begin);
        used = std::max(used, range.end);
      }
      for (PendingLaunch* pending : tasks[index].launches) pending->launch.shifts = shifts;
    }
  }
  return Bytes{used};
}

}  // namespace overlap::strategies
