#pragma once

#include "overlap/plan/workload.hpp"

namespace overlap {

/// Limits the rate of a kernel's stores to mapped (zero-copy) memory. An H2D copy sends its read
/// requests up the same link, where they queue behind those stores. Stores that stay just under the
/// link's rate build no queue, and the copy keeps its speed.
///
/// Pass it to the kernel by value, and call `wait_to_store` from `throttle.cuh`. All launches on a
/// GPU share the limit. A default one limits nothing.
struct Throttle {
  using Ticks = unsigned long long;
  /// Fine enough that rounding the time of one warp's stores does not change the rate.
  static constexpr unsigned ticks_per_nanosecond = 64;

  Ticks* reserved_until = nullptr;  // in device memory
  float ticks_per_byte = 0;

  /// Throws `CudaError`.
  static Throttle of_current_device();

  /// At the launch's pace, or with no limit if it has none.
  [[nodiscard]] Throttle at(const Launch& launch) const {
    const double per_byte = 1e9 * ticks_per_nanosecond / launch.pace.bytes_per_second;
    return {reserved_until, launch.paced() ? static_cast<float>(per_byte) : 0};
  }
};

}  // namespace overlap
