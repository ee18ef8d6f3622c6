#include "overlap/calibrate/call_cost.hpp"

#include "overlap/runtime/quiet_core.hpp"

namespace overlap {

void CallCost::sample() {
  constexpr int calls = 64;
  constexpr Bytes size = 128_KiB;  // too large for the driver to embed
  const auto enqueue = [&] {
    for (int call = 0; call < calls; ++call) side_.enqueue(Path::CopyIn, size);
  };
  const auto finish = [&] { OVERLAP_CUDA(cudaStreamSynchronize(side_.stream())); };
  samples_.push_back(take_quiet_sample([&] { return time_on_host(enqueue, finish); }).enqueue /
                     calls);
}

}  // namespace overlap
