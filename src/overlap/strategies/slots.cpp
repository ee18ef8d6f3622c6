#include "overlap/strategies/slots.hpp"

#include <algorithm>

namespace overlap {
namespace {

/// The bytes of a flat buffer that a launch touches, from the start of a cache line: a slot keeps
/// the alignment that its bytes have on the host.
Range span_of(BufferId id, const Footprint& footprint) {
  Range span;
  for (const auto* accesses : {&footprint.reads, &footprint.writes}) {
    for (const auto& [buffer, region, traffic] : *accesses) {
      if (buffer != id || region.empty()) continue;
      const std::size_t begin = region.bytes.begin / row_alignment * row_alignment;
      span = {span.empty() ? begin : std::min(span.begin, begin),
              std::max(span.end, region.bytes.end)};
    }
  }
  return span;
}

}  // namespace

Slots::Slots(const Workload& workload, std::span<const Launch> launches, Bytes budget)
    : strides_(workload.buffers().size()) {
  const std::span<const Buffer> buffers = workload.buffers();
  Bytes total;
  for (BufferId id = 0; id < buffers.size(); ++id) {
    total += sizes_.emplace_back(launches.front().mapped[id] ? Bytes{} : buffers[id].allocation());
  }
  if (!budget || total <= budget) return;

  for (const Launch& launch : launches) {
    const Footprint footprint = workload.footprint(launch);
    for (BufferId id = 0; id < buffers.size(); ++id) {
      strides_[id] = std::max(strides_[id], round_up(span_of(id, footprint).size(), row_alignment));
    }
  }
  for (BufferId id = 0; id < buffers.size(); ++id) {
    const Bytes in_slots{count * strides_[id]};
    if (buffers[id].rows > 1 || in_slots >= sizes_[id]) {
      strides_[id] = 0;
    } else {
      sizes_[id] = in_slots;
      any_ = true;
    }
  }
}

std::vector<std::ptrdiff_t> Slots::shifts(std::size_t chunk, const Footprint& footprint) const {
  std::vector<std::ptrdiff_t> all(any_ ? strides_.size() : 0);
  for (BufferId id = 0; id < all.size(); ++id) {
    if (!holds(id)) continue;
    all[id] = static_cast<std::ptrdiff_t>(span_of(id, footprint).begin) -
              static_cast<std::ptrdiff_t>(chunk % count * strides_[id]);
  }
  return all;
}

}  // namespace overlap
