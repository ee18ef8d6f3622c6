#pragma once

#include "overlap/runtime/pacer.cuh"
#include "overlap/runtime/throttle.hpp"

namespace overlap {

/// Books the link for a warp's stores, `bytes` for all 32 lanes, and waits for that turn. Turns
/// follow each other whichever launch they belong to, so one launch's stores fill the pause before
/// the next. A `Pacer` cannot do that, but needs no state on the device.
__device__ inline void await_turn(Throttle throttle, unsigned bytes) {
  if (throttle.ticks_per_byte == 0) return;
  const auto now = [] { return Throttle::Ticks{global_time()} * Throttle::ticks_per_nanosecond; };
  const unsigned lanes = __activemask();
  const unsigned lane = (threadIdx.y * blockDim.x + threadIdx.x) % warpSize;
  const bool leads = (lanes & ((1U << lane) - 1)) == 0;
  if (leads) {
    // Idle time is not saved up, beyond the microsecond by which older GPUs' clocks step.
    constexpr Throttle::Ticks slack = 1000 * Throttle::ticks_per_nanosecond;
    atomicMax(throttle.booked_until, now() - slack);
    const float own_bytes =
        static_cast<float>(bytes * __popc(lanes)) / static_cast<float>(warpSize);
    const Throttle::Ticks turn =
        atomicAdd(throttle.booked_until, __float2ull_rn(own_bytes * throttle.ticks_per_byte));
    for (long long left = 0; (left = static_cast<long long>(turn - now())) > 0;) {
      // A sleep may last twice what is asked, and spinning would slow the warps that compute.
      constexpr long long far_off = 4 * slack;
      if (left > far_off) __nanosleep(1000);
    }
  }
  __syncwarp(lanes);
}

}  // namespace overlap
