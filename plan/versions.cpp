#include "plan/versions.hpp"

#include <utility>

namespace overlap::plan {

Versions::Versions(const Workload& workload) : by_task_(1) {
  for (const Buffer& buffer : workload.buffers()) {
    auto initial = std::make_shared<RegionMap<Version>>();
    if (buffer.is_input()) initial->assign(buffer.whole(), 0);
    by_task_[0].push_back(std::move(initial));
  }
  for (const Piece& piece : workload.split(1)) {
    const std::size_t task = workload.task_of(piece);
    while (by_task_.size() < task + 2) by_task_.push_back(by_task_.back());
    for (const Access& write : workload.footprint({piece}).writes) {
      if (write.buffer >= workload.buffers().size()) continue;  // the checker reports it
      auto changed = std::make_shared<RegionMap<Version>>(*by_task_.back()[write.buffer]);
      changed->assign(write.region, task + 1);
      by_task_.back()[write.buffer] = std::move(changed);
    }
  }
  while (by_task_.size() <= workload.tasks()) by_task_.push_back(by_task_.back());
}

}  // namespace overlap::plan
