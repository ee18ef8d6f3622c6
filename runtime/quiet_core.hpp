#pragma once

#include <functional>

#include "runtime/run_plan.hpp"

namespace overlap::runtime {

/// Moves the calling thread, if it shares its core, to an allowed core that it has to itself. Its
/// affinity is left as it was.
void find_quiet_core();

/// A thread's first search starts with a tour of the cores of 50 ms. This takes one of 10 in its
/// place.
void tour_cores_briefly();

/// How `calibrate` and `bench` take every sample, so that both meet the same host.
RunTime take_quiet_sample(const std::function<RunTime()>& run);

}  // namespace overlap::runtime
