#pragma once

#include <span>

#include "strategies/pending_launch.hpp"

namespace overlap::strategies {

/// Has whole buffers take turns in one block of each device's memory, and sets each launch's shifts
/// and evictions. Those that are needed last make way first, which is Belady's rule. The tasks must
/// come one after another. Returns the block's size: the budget at most, if each task alone fits.
Bytes share_arena(std::span<const Bytes> sizes, std::span<PendingLaunch> launches,
                  std::size_t devices, Bytes budget);

}  // namespace overlap::strategies
