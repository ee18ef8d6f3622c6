#pragma once

#include "overlap/plan/workload.hpp"

namespace overlap::runtime {

/// Launches one thread that does nothing for a while. Work enqueued behind it in that time then
/// runs at the device's speed rather than the host's.
void launch_delay(StreamHandle stream, Seconds time);

}  // namespace overlap::runtime
