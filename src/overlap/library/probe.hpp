#pragma once

#include <optional>
#include <vector>

#include "overlap/model/outline.hpp"
#include "overlap/runtime/venue.hpp"

namespace overlap {

/// Throws `InputError` with the checker's finding.
void require_safe(const Workload& workload, const Plan& plan);

/// Times a problem's kernels on one GPU, on copies of its data. The host's arrays are not changed.
class KernelProbe {
 public:
  KernelProbe(const Problem& problem, const Arrays& host, int gpu, Bytes budget,
              StreamPools& streams);

  /// Of each whole task. There are none if the kernels can run only on mapped memory.
  [[nodiscard]] const std::vector<Seconds>& times() const { return times_; }
  /// Where any plan's launches can be timed, if all of a lone kernel's data is on the device.
  [[nodiscard]] std::optional<Stage> loaded_stage() const;

 private:
  void time_first_chunk(const Problem& problem, const Arrays& host, Bytes budget);
  void trace_tasks(const Problem& problem, const Arrays& host, Bytes budget);

  std::vector<int> gpu_;
  StreamPools& streams_;
  std::optional<Venue> venue_;
  std::vector<Seconds> times_;
};

}  // namespace overlap
