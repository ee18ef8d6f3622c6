#include "overlap/runtime/venue.hpp"

namespace overlap {

Venue::Venue(const Problem& problem, const Arrays& host, const Plan& room,
             std::span<const int> gpus, StreamPools& streams) {
  for (const int gpu : gpus) {
    const GpuSwitch current{gpu};
    stages_.push_back({launchers_.emplace_back(problem.launcher()),
                       lodgings_.emplace_back(host, room), streams[gpu], gpu});
  }
}

void Venue::poison() const {
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const GpuSwitch current{stages_[i].gpu};
    lodgings_[i].poison();
  }
}

int current_gpu() {
  int gpu = 0;
  OVERLAP_CUDA(cudaGetDevice(&gpu));
  return gpu;
}

}  // namespace overlap
