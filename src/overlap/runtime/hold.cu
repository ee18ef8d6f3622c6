#include "overlap/runtime/check.hpp"
#include "overlap/runtime/hold.hpp"
#include "overlap/runtime/pacer.cuh"

namespace overlap {
namespace {

__global__ void idle(Pace pace) { Pacer{pace}.wait(1, 1); }

}  // namespace

void hold(StreamHandle stream, Seconds time) {
  idle<<<1, 1, 0, stream>>>(Pace::of(time));
  OVERLAP_CUDA(cudaGetLastError());
}

}  // namespace overlap
