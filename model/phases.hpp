#pragma once

#include <array>

#include "model/bus.hpp"

namespace overlap::model {

/// A part of a step: a delay, a copy's data, or parts of a launch that advance together. Each is
/// given as its time alone.
struct Phase {
  Seconds delay{};
  Seconds copy{};
  Seconds compute{};
  Seconds loads{};
  Seconds stores{};
  bool queues = false;  // a copy's set-up crosses the link, and waits behind the bus's traffic
  std::optional<double> copy_keeps;  // of its rate, if that was probed for an H2D copy beside this

  [[nodiscard]] bool uses_bus() const { return loads + stores > Seconds{}; }
  [[nodiscard]] bool empty() const {
    return !queues && delay + copy + compute + loads + stores <= Seconds{};
  }
};

using Phases = std::array<Phase, 7>;

Phases phases_of(const Step& step, const Profile& profile, const Overheads& costs, const Bus& bus);

}  // namespace overlap::model
