#pragma once

#include <memory>
#include <vector>

#include "overlap/plan/workload.hpp"
#include "plan/region_map.hpp"

namespace overlap::plan {

/// Which write a byte holds: 0 for what the host began with, and t + 1 for that of task t.
using Version = std::size_t;

/// What each task would find in each buffer if the tasks ran whole, one after another.
class Versions {
 public:
  explicit Versions(const Workload& workload);

  /// Bytes that nothing has written have no value. Past the last task it gives the results.
  [[nodiscard]] const RegionMap<Version>& before(std::size_t task, BufferId buffer) const {
    return *by_task_.at(task)[buffer];
  }

 private:
  std::vector<std::vector<std::shared_ptr<const RegionMap<Version>>>> by_task_;
};

}  // namespace overlap::plan
