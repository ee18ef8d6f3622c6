// Deprecated in favour of throttle.cuh, whose launches can run concurrently.

#pragma once

#include <chrono>
#include <cstdint>

#include <cuda_runtime.h>

#include "overlap/runtime/throttle.cuh"

namespace overlap {

/// How long a launch should take over its stores. Zero leaves them unpaced.
struct Pace {
  float nanoseconds = 0;

  static Pace of(Seconds time) { return {std::chrono::duration<float, std::nano>{time}.count()}; }
  static Pace of(const Launch& launch, Bytes stores) {
    return launch.paced() ? of(stores / launch.pace) : Pace{};
  }
};

/// Spreads one launch's stores over its `Pace`. Each thread counts from its own start, so the whole
/// grid must be resident at once.
class Pacer {
 public:
  __device__ explicit Pacer(Pace pace)
      : duration_(pace.nanoseconds), start_(duration_ > 0 ? global_time() : 0) {}

  /// Waits until it is time for the stores that come after `done` of `total`.
  template <class Count>
  __device__ void wait(Count done, Count total) const {
    if (duration_ <= 0) return;
    const float share = static_cast<float>(done) / static_cast<float>(total);
    const std::uint64_t due = start_ + static_cast<std::uint64_t>(share * duration_);
    while (global_time() < due) {
    }
  }

 private:
  float duration_;
  std::uint64_t start_;
};

}  // namespace overlap
