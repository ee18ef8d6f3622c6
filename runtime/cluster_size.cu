#include <algorithm>

#include <cuda_runtime.h>

#include "overlap/runtime/check.hpp"
#include "runtime/cluster_size.hpp"

namespace overlap::runtime {
namespace {

__global__ void empty_kernel() {}

}  // namespace

std::size_t max_cluster_size(std::size_t shared_memory_per_block) {
  OVERLAP_CUDA(cudaFuncSetAttribute(empty_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(shared_memory_per_block)));
  const cudaLaunchConfig_t config{dim3{8}, dim3{256}, shared_memory_per_block};
  int size = 1;
  OVERLAP_CUDA(cudaOccupancyMaxPotentialClusterSize(&size, empty_kernel, &config));
  return std::max(1, size);
}

}  // namespace overlap::runtime
