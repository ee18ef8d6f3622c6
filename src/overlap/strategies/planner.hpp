#pragma once

#include <span>

#include "overlap/plan/plan.hpp"

namespace overlap {

/// Surrounds launches with the copies that their buffers need. Whatever is on the device already,
/// such as a halo or a shared operand, does not cross again.
///
/// With three streams or more, one carries all copies in, one all copies out, and the launches take
/// turns on the rest: each copy engine then works in plan order, and launches too small to fill the
/// GPU run side by side. With fewer, whole chunks take turns.
///
/// If the buffers need more than a non-zero `budget`, those that split take turns in a few slots,
/// and their halos do cross again. The plan may still be over budget.
Plan schedule(const Workload& workload, std::span<const Launch> launches, std::size_t streams,
              Bytes budget = {});

}  // namespace overlap
