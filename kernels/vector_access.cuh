#pragma once

#include <cuda_runtime.h>

namespace overlap::kernels {

/// Reads 16 aligned bytes into four registers.
__device__ inline void load4(float* to, const float* from) {
  const float4 four = *reinterpret_cast<const float4*>(from);
  to[0] = four.x;
  to[1] = four.y;
  to[2] = four.z;
  to[3] = four.w;
}

/// Writes the first `room` of four values to aligned global memory, in one access if all fit.
__device__ inline void store4(float* to, const float* from, int room) {
  if (room >= 4) {
    // Spelled out, or the compiler merges this with the scalar stores below. Over the bus those
    // take five times as long.
    asm volatile("st.global.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(from[0]), "f"(from[1]),
                 "f"(from[2]), "f"(from[3])
                 : "memory");
    return;
  }
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    if (i < room) to[i] = from[i];
  }
}

}  // namespace overlap::kernels
