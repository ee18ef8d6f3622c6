#include "strategies/layout.hpp"

#include <algorithm>
#include <numeric>

#include "strategies/arena.hpp"

namespace overlap::strategies {
namespace {

/// The bytes of a flat buffer that a launch touches, from the start of a cache line: they keep the
/// alignment that they have on the host.
Range span_of(BufferId id, const Footprint& footprint) {
  Range span;
  for (const auto* accesses : {&footprint.reads, &footprint.writes}) {
    for (const auto& [buffer, region, traffic] : *accesses) {
      if (buffer != id || region.empty()) continue;
      span = hull(span, {region.bytes.begin / row_alignment * row_alignment, region.bytes.end});
    }
  }
  return span;
}

void set_shift(PendingLaunch& pending, BufferId id, std::size_t from, std::size_t to,
               std::size_t buffers) {
  pending.launch.shifts.resize(buffers);
  pending.launch.shifts[id] = static_cast<std::ptrdiff_t>(from) - static_cast<std::ptrdiff_t>(to);
}

/// Leaves each device room for its own block of a flat buffer.
void trim(Layout& layout, BufferId id, std::span<PendingLaunch> launches, std::size_t devices) {
  std::vector<Range> blocks(devices);
  for (const PendingLaunch& pending : launches) {
    if (!pending.on_host)
      blocks[pending.device] = hull(blocks[pending.device], span_of(id, pending.footprint));
  }
  layout.device_sizes[id] =
      Bytes{round_up(std::ranges::max(blocks, {}, &Range::size).size(), row_alignment)};
  for (PendingLaunch& pending : launches) {
    set_shift(pending, id, blocks[pending.device].begin, 0, layout.device_sizes.size());
  }
}

void give_slots(Layout& layout, BufferId id, std::span<PendingLaunch> launches,
                std::size_t devices) {
  std::size_t stride = 0;
  for (const PendingLaunch& pending : launches) {
    stride = std::max(stride, round_up(span_of(id, pending.footprint).size(), row_alignment));
  }
  if (stride == 0 || Bytes{layout.slots * stride} >= layout.device_sizes[id]) return;
  layout.device_sizes[id] = Bytes{layout.slots * stride};
  layout.in_slots.set(id);
  std::vector<std::size_t> taken(devices);
  for (PendingLaunch& pending : launches) {
    set_shift(pending, id, span_of(id, pending.footprint).begin,
              taken[pending.device]++ % layout.slots * stride, layout.device_sizes.size());
  }
}

}  // namespace

bool exceeds(std::span<const Buffer> buffers, BufferSet mapped, Bytes budget) {
  Bytes total;
  for (BufferId id = 0; id < buffers.size(); ++id) {
    if (!mapped[id]) total += buffers[id].allocation();
  }
  return budget && total > budget;
}

Layout lay_out(const Workload& workload, std::span<PendingLaunch> launches, std::size_t devices,
               Bytes budget) {
  const std::span<const Buffer> buffers = workload.buffers();
  BufferSet mapped = ~BufferSet{};
  for (const PendingLaunch& pending : launches) mapped &= pending.launch.mapped;

  Layout layout;
  std::vector<BufferId> flat;
  for (BufferId id = 0; id < buffers.size(); ++id) {
    layout.device_sizes.push_back(mapped[id] ? Bytes{} : buffers[id].allocation());
    if (!mapped[id] && buffers[id].rows == 1) flat.push_back(id);
  }
  if (workload.tasks() > 1 && exceeds(buffers, mapped, budget)) {
    layout.arena = share_arena(layout.device_sizes, launches, devices, budget);
    return layout;
  }
  if (devices > 1) {
    for (const BufferId id : flat) trim(layout, id, launches, devices);
  }
  const auto fits = [&](const Layout& tried) {
    return !budget || std::reduce(tried.device_sizes.begin(), tried.device_sizes.end()) <= budget;
  };
  if (fits(layout)) return layout;
  for (;; --layout.slots) {
    Layout slotted = layout;
    for (const BufferId id : flat) give_slots(slotted, id, launches, devices);
    if (fits(slotted) || layout.slots == fewest_slots) return slotted;
  }
}

}  // namespace overlap::strategies
