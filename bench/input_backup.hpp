#pragma once

#include <utility>
#include <vector>

#include "overlap/plan/workload.hpp"
#include "runtime/resources.hpp"

namespace overlap::harness {

/// A copy of the inputs that a run overwrites, so that no sample feeds on the last one's results.
/// It is kept on the device: restored by a D2H copy, the data lies in the host's cache as it does
/// in a program that runs the plan in a loop.
class InputBackup {
 public:
  /// `host` holds the inputs, and must outlive this.
  InputBackup(const Workload& workload, const Arrays& host);

  void restore() const;

 private:
  struct Saved {
    std::byte* host;
    Bytes size;
    runtime::DeviceMemory device;
  };

  std::vector<Saved> saved_;
};

}  // namespace overlap::harness
