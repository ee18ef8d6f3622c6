#pragma once

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

namespace overlap {

/// Starts copying 16 aligned bytes from global to shared memory. Before sm_80 it completes at once.
__device__ inline void copy_async(float* shared, const float* global) {
  __pipeline_memcpy_async(shared, global, sizeof(float4));
}

/// Waits for this thread's copies. Other threads see them only after a barrier.
__device__ inline void await_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

}  // namespace overlap
