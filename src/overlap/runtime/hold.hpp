#pragma once

#include "overlap/plan/workload.hpp"

namespace overlap {

/// Launches one thread that does nothing for a while. Work enqueued behind it in that time then
/// runs at the device's speed rather than the host's.
void hold(StreamHandle stream, Seconds time);

}  // namespace overlap
