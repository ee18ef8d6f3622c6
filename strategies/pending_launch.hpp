#pragma once

#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::strategies {

/// A launch that the planner has yet to give its copies, its stream and its waits.
struct PendingLaunch {
  Launch launch;
  std::size_t task = 0;
  std::size_t device = 0;
  bool on_host = false;
  Footprint footprint;
  BufferSet evicts;  // the buffers that leave its device's arena to make room for it
};

}  // namespace overlap::strategies
