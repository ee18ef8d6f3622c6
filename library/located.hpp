#pragma once

#include <vector>

#include "overlap/plan/workload.hpp"
#include "plan/forwarding.hpp"

namespace overlap::library {

/// What CUDA says of some host arrays at one moment.
struct Locations {
  /// An array is pinned only if one allocation or registration holds all of it. CUDA can neither
  /// copy nor map across two, so any other is staged.
  std::vector<Buffer> buffers;
  std::vector<const void*> mapped;  // where the current device finds the pinned ones
  BufferSet read_only;

  [[nodiscard]] bool same_as(const Locations& other) const {
    return mapped == other.mapped && read_only == other.read_only;
  }
};

/// Throws `InputError` for an array that is not in host memory.
Locations locate(const Arrays& host);

/// Throws `InputError` if the workload writes an array that is registered as read-only.
void require_writable(const Workload& workload, const Locations& locations);

}  // namespace overlap::library
