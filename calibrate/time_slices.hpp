#pragma once

#include "model/profile.hpp"

namespace overlap::calibrate {

/// What one process sees of one engine while another uses it.
struct TurnTimes {
  // A short operation, from its call until the host sees its end.
  Seconds alone{};
  Seconds beside_short{};  // while the other does the same, so that each switch is from an idle one
  Seconds beside_queue{};  // while the other's queue is never empty
  /// For how long a queue of its own stands still at a time, beside that queue.
  Seconds away{};
};

inline model::TimeSlices time_slices_of(const TurnTimes& times) {
  const Seconds idle_switch = std::max(Seconds{}, (times.beside_short - times.alone) / 2);
  // The short operation waits for the other's slice and one preemption, and the queue for two.
  const Seconds with_preemption = times.beside_queue - times.alone - idle_switch;
  const Seconds preemption = std::max(idle_switch, times.away - with_preemption);
  return {std::max(model::TimeSlices::shortest, with_preemption - preemption), idle_switch,
          preemption};
}

}  // namespace overlap::calibrate
