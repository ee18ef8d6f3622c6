#pragma once

#include <vector>

#include "overlap/model/outline.hpp"
#include "overlap/model/profile.hpp"

namespace overlap {

/// For how long each resource was in use.
struct Usage {
  Seconds host{};  // enqueueing
  Seconds inbound{};
  Seconds outbound{};
  Seconds both_ways{};
  Seconds network{};
};

struct Timeline {
  Seconds total{};
  std::vector<Interval> steps;
  Usage usage;
};

/// Simulates a plan event by event. Whenever a transfer starts or ends, the bus is shared anew.
/// The cost is the count of steps times the count of streams.
Timeline simulate(const Profile& profile, const Outline& outline);

}  // namespace overlap
