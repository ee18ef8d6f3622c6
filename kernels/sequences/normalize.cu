#include <algorithm>
#include <cfloat>

#include "kernels/grid.hpp"
#include "kernels/sequences/normalize.hpp"
#include "runtime/resources.hpp"

namespace overlap::kernels {
namespace {

constexpr unsigned threads = 256;
/// So that one block can gather what they all found.
constexpr std::size_t most_blocks = threads;

__device__ float max_over_block(float value) {
  __shared__ float of_warps[threads / warp_size];
  for (unsigned step = warp_size / 2; step > 0; step /= 2) {
    value = fmaxf(value, __shfl_xor_sync(~0U, value, step));
  }
  if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = value;
  __syncthreads();
  for (const float each : of_warps) value = fmaxf(value, each);
  return value;
}

__global__ void __launch_bounds__(threads)
    find_largest(const float* y, std::size_t size, float* of_blocks) {
  float largest = FLT_MIN;
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < size; i += gridDim.x * threads) {
    largest = fmaxf(largest, fabsf(y[i]));
  }
  largest = max_over_block(largest);
  if (threadIdx.x == 0) of_blocks[blockIdx.x] = largest;
}

__global__ void __launch_bounds__(threads)
    divide(const float* y, std::size_t size, const float* of_blocks, float* x) {
  const float largest = max_over_block(threadIdx.x < gridDim.x ? of_blocks[threadIdx.x] : 0);
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < size; i += gridDim.x * threads) {
    x[i] = y[i] / largest;
  }
}

}  // namespace

Launcher Normalize::launcher() const {
  return [this, of_blocks = runtime::upload(std::vector<float>(most_blocks))](
             const Launch& /*launch*/, const Arrays& arrays, StreamHandle stream) {
    const std::size_t grid = std::min(most_blocks, ceil_div<std::size_t>(size_, threads));
    const float* y = arrays.row<float>(Y);
    find_largest<<<grid, threads, 0, stream>>>(y, size_, of_blocks.get());
    divide<<<grid, threads, 0, stream>>>(y, size_, of_blocks.get(), arrays.row<float>(X));
  };
}

}  // namespace overlap::kernels
