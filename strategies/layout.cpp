#include "strategies/layout.hpp"

#include <algorithm>
#include <numeric>

#include "strategies/arena.hpp"

namespace overlap::strategies {
namespace {

/// For each launch, the bytes of a flat buffer that it touches, from the start of a cache line:
/// they keep the alignment that they have on the host.
using Spans = std::vector<Range>;

/// By buffer.
std::vector<Spans> spans_of(std::span<const PendingLaunch> launches, std::size_t buffers) {
  std::vector<Spans> spans(buffers, Spans(launches.size()));
  for (std::size_t i = 0; i < launches.size(); ++i) {
    for (const auto* accesses : {&launches[i].footprint.reads, &launches[i].footprint.writes}) {
      for (const auto& [buffer, region, traffic] : *accesses) {
        if (buffer >= buffers || region.empty()) continue;
        Range& span = spans[buffer][i];
        span = hull(span, {region.bytes.begin / row_alignment * row_alignment, region.bytes.end});
      }
    }
  }
  return spans;
}

void set_shift(PendingLaunch& pending, BufferId id, std::size_t from, std::size_t to,
               std::size_t buffers) {
  pending.launch.shifts.resize(buffers);
  pending.launch.shifts[id] = static_cast<std::ptrdiff_t>(from) - static_cast<std::ptrdiff_t>(to);
}

/// Leaves each device room for its own block of a flat buffer.
void trim(Layout& layout, BufferId id, const Spans& spans, std::span<PendingLaunch> launches,
          std::size_t devices) {
  std::vector<Range> blocks(devices);
  for (std::size_t i = 0; i < launches.size(); ++i) {
    if (!launches[i].on_host)
      blocks[launches[i].device] = hull(blocks[launches[i].device], spans[i]);
  }
  layout.device_sizes[id] =
      Bytes{round_up(std::ranges::max(blocks, {}, &Range::size).size(), row_alignment)};
  for (PendingLaunch& pending : launches) {
    set_shift(pending, id, blocks[pending.device].begin, 0, layout.device_sizes.size());
  }
}

void give_slots(Layout& layout, BufferId id, const Spans& spans, std::span<PendingLaunch> launches,
                std::size_t devices) {
  std::size_t stride = 0;
  for (const Range span : spans) stride = std::max(stride, round_up(span.size(), row_alignment));
  if (stride == 0 || Bytes{layout.slots * stride} >= layout.device_sizes[id]) return;
  layout.device_sizes[id] = Bytes{layout.slots * stride};
  layout.in_slots.set(id);
  std::vector<std::size_t> taken(devices);
  for (std::size_t i = 0; i < launches.size(); ++i) {
    set_shift(launches[i], id, spans[i].begin, taken[launches[i].device]++ % layout.slots * stride,
              layout.device_sizes.size());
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
               Room room) {
  const Bytes budget = room.budget;
  const bool has_slots = room.slots > 0 && workload.tasks() == 1;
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
  if (devices == 1 && !has_slots && !exceeds(buffers, mapped, budget)) return layout;
  const std::vector<Spans> spans = spans_of(launches, buffers.size());
  if (devices > 1) {
    for (const BufferId id : flat) trim(layout, id, spans[id], launches, devices);
  }
  const auto fits = [&](const Layout& tried) {
    return !budget || std::reduce(tried.device_sizes.begin(), tried.device_sizes.end()) <= budget;
  };
  if (!has_slots && fits(layout)) return layout;
  if (has_slots) layout.slots = room.slots;
  for (;; --layout.slots) {
    Layout slotted = layout;
    for (const BufferId id : flat) give_slots(slotted, id, spans[id], launches, devices);
    if (has_slots || fits(slotted) || layout.slots == fewest_slots) return slotted;
  }
}

}  // namespace overlap::strategies
