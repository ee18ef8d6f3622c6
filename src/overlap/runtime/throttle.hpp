#pragma once

#include "overlap/plan/workload.hpp"

namespace overlap {

/// A pace that all the launches on a GPU keep between them. `throttle.cuh` has the kernels' side.
struct Throttle {
  using Ticks = unsigned long long;
  /// Fine enough that rounding a warp's turn does not change the rate.
  static constexpr unsigned ticks_per_nanosecond = 64;

  Ticks* booked_until = nullptr;  // on the device
  float ticks_per_byte = 0;       // zero lets every store through

  /// The current GPU's.
  static Throttle find();

  [[nodiscard]] Throttle at(const Launch& launch) const {
    const double per_byte = 1e9 * ticks_per_nanosecond / launch.pace.bytes_per_second;
    return {booked_until, launch.paced() ? static_cast<float>(per_byte) : 0};
  }
};

}  // namespace overlap
