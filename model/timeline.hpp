#pragma once

#include <vector>

#include "model/outline.hpp"
#include "model/profile.hpp"

namespace overlap::model {

/// For how long each resource was in use.
struct Usage {
  Seconds host{};  // enqueueing
  Seconds h2d{};
  Seconds d2h{};
  Seconds both_ways{};
  Seconds network{};
};

struct Timeline {
  Seconds total{};
  std::vector<plan::Interval> steps;
  Usage usage;
  std::vector<plan::Interval> calls;  // of a recorded program
};

/// Simulates a plan event by event. Whenever a transfer starts or ends, the bus is shared anew.
/// The cost is the count of steps times the count of streams that run at once.
/// It throws `InputError` rather than stall. There is a profile for each of the outline's GPUs; the
/// last stands for any beyond. An outline of several processes is on one GPU, whose profile must
/// say how they share it.
Timeline simulate(std::span<const Profile> profiles, const Outline& outline);

inline Timeline simulate(const Profile& profile, const Outline& outline) {
  return simulate({&profile, 1}, outline);
}

}  // namespace overlap::model
