#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "strategies/layout.hpp"
#include "strategies/pending_launch.hpp"

namespace overlap::strategies {

/// Surrounds launches with the copies that their buffers need. It knows which regions are valid on
/// the host and on each device, so what is there already, such as a halo, a shared operand or an
/// earlier kernel's result, does not cross. A result goes to the host once it is final, and
/// anything else only when the host or another device needs it, or it is evicted.
///
/// With three `streams` or more on each device, one carries all H2D copies, one all D2H copies, and
/// the launches take turns on the rest: each copy engine then works in plan order, and launches too
/// small to fill the GPU run concurrently. With fewer, whole chunks take turns.
///
/// Buffers in slots, which `room` can lead to, send their halos again.
plan::Plan schedule(const Workload& workload, std::vector<PendingLaunch> launches,
                    std::size_t devices, std::size_t streams, Room room);

}  // namespace overlap::strategies
