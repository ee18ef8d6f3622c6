#pragma once

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

namespace overlap::kernels {

/// Starts copying 16 aligned bytes from global to shared memory. Before sm_80 it completes at once.
__device__ inline void copy_async(float* shared, const float* global) {
  __pipeline_memcpy_async(shared, global, sizeof(float4));
}

/// Closes a batch of this thread's copies.
__device__ inline void commit_copies() { __pipeline_commit(); }

/// Closes a batch, and waits for all batches, or all but that one. Other threads see the data only
/// after a barrier.
__device__ inline void await_copies(bool but_the_last = false) {
  commit_copies();
  if (but_the_last) {
    __pipeline_wait_prior(1);
  } else {
    __pipeline_wait_prior(0);
  }
}

}  // namespace overlap::kernels
