#pragma once

#include <span>
#include <vector>

#include "strategies/pending_launch.hpp"

namespace overlap::strategies {

/// One each to fill, to compute on and to empty, and one to absorb jitter.
constexpr std::size_t most_slots = 4;
/// With fewer, nothing could overlap.
constexpr std::size_t fewest_slots = 2;

/// What buffers may take on each device.
struct Room {
  Bytes budget;           // or zero for no limit
  std::size_t slots = 0;  // if not zero, a lone kernel's flat buffers have so many, budget or not
};

struct Layout {
  std::vector<Bytes> device_sizes;
  Bytes arena;
  BufferSet in_slots;
  std::size_t slots = most_slots;  // of each of those
};

/// Whether there is a budget, and the buffers that are not mapped need more.
bool exceeds(std::span<const Buffer> buffers, BufferSet mapped, Bytes budget);

/// Decides where buffers lie on the devices, and sets each launch's shifts and evictions.
///
/// A buffer has room for all that its device touches, unless that would pass the budget. Then a
/// lone kernel's flat buffers have a few slots each, for chunks to take in turn, and a sequence's
/// buffers take turns in an arena. The result may still be over budget.
Layout lay_out(const Workload& workload, std::span<PendingLaunch> launches, std::size_t devices,
               Room room);

}  // namespace overlap::strategies
