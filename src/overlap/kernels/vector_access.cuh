#pragma once

#include <cuda_runtime.h>

namespace overlap {

/// Reads 16 aligned bytes into four registers.
__device__ inline void load4(float* to, const float* from) {
  const float4 four = *reinterpret_cast<const float4*>(from);
  to[0] = four.x;
  to[1] = four.y;
  to[2] = four.z;
  to[3] = four.w;
}

/// Writes the first `room` of four values to an aligned address, in one access if all fit.
__device__ inline void store4(float* to, const float* from, int room = 4) {
  if (room >= 4) {
    *reinterpret_cast<float4*>(to) = {from[0], from[1], from[2], from[3]};
    return;
  }
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    if (i < room) to[i] = from[i];
  }
}

}  // namespace overlap
