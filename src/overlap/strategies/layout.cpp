#include "overlap/strategies/layout.hpp"

#include <algorithm>
#include <numeric>

#include "overlap/strategies/arena.hpp"

namespace overlap {
namespace {

Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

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

void set_shift(Turn& turn, BufferId id, std::size_t from, std::size_t to, std::size_t buffers) {
  turn.launch.shifts.resize(buffers);
  turn.launch.shifts[id] = static_cast<std::ptrdiff_t>(from) - static_cast<std::ptrdiff_t>(to);
}

/// Leaves each device room for its own block of a flat buffer.
void trim(Layout& layout, BufferId id, std::span<Turn> turns, std::size_t devices) {
  std::vector<Range> blocks(devices);
  for (const Turn& turn : turns) {
    if (!turn.on_host) blocks[turn.device] = hull(blocks[turn.device], span_of(id, turn.footprint));
  }
  layout.device_sizes[id] =
      Bytes{round_up(std::ranges::max(blocks, {}, &Range::size).size(), row_alignment)};
  for (Turn& turn : turns) {
    set_shift(turn, id, blocks[turn.device].begin, 0, layout.device_sizes.size());
  }
}

void give_slots(Layout& layout, BufferId id, std::span<Turn> turns, std::size_t devices) {
  std::size_t stride = 0;
  for (const Turn& turn : turns) {
    stride = std::max(stride, round_up(span_of(id, turn.footprint).size(), row_alignment));
  }
  if (stride == 0 || Bytes{slot_count * stride} >= layout.device_sizes[id]) return;
  layout.device_sizes[id] = Bytes{slot_count * stride};
  layout.in_slots.set(id);
  std::vector<std::size_t> taken(devices);
  for (Turn& turn : turns) {
    set_shift(turn, id, span_of(id, turn.footprint).begin,
              taken[turn.device]++ % slot_count * stride, layout.device_sizes.size());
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

Layout lay_out(const Workload& workload, std::span<Turn> turns, std::size_t devices, Bytes budget) {
  const std::span<const Buffer> buffers = workload.buffers();
  BufferSet mapped = ~BufferSet{};
  for (const Turn& turn : turns) mapped &= turn.launch.mapped;

  Layout layout;
  std::vector<BufferId> flat;
  for (BufferId id = 0; id < buffers.size(); ++id) {
    layout.device_sizes.push_back(mapped[id] ? Bytes{} : buffers[id].allocation());
    if (!mapped[id] && buffers[id].rows == 1) flat.push_back(id);
  }
  if (workload.tasks() > 1 && exceeds(buffers, mapped, budget)) {
    layout.arena = share_arena(layout.device_sizes, turns, devices, budget);
    return layout;
  }
  if (devices > 1) {
    for (const BufferId id : flat) trim(layout, id, turns, devices);
  }
  if (budget && std::reduce(layout.device_sizes.begin(), layout.device_sizes.end()) > budget) {
    for (const BufferId id : flat) give_slots(layout, id, turns, devices);
  }
  return layout;
}

}  // namespace overlap
