#include "overlap/runtime/check.hpp"
#include "overlap/runtime/throttle.cuh"
#include "runtime/delay.hpp"

namespace overlap::runtime {
namespace {

__global__ void delay_kernel(std::uint64_t nanoseconds) {
  if (nanoseconds == 0) return;
  for (const std::uint64_t end = global_time() + nanoseconds; global_time() < end;) {
  }
}

}  // namespace

void launch_delay(StreamHandle stream, Seconds time) {
  delay_kernel<<<1, 1, 0, stream>>>(static_cast<std::uint64_t>(time.count() * 1e9));
  OVERLAP_CUDA(cudaGetLastError());
}

}  // namespace overlap::runtime
