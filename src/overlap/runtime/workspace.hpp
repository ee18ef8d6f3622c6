#pragma once

#include <vector>

#include "overlap/plan/plan.hpp"
#include "overlap/runtime/resources.hpp"

namespace overlap {

/// A workload's buffers on both sides of the bus. It owns nothing.
struct Residence {
  Arrays host;
  Arrays device;

  void enqueue(const Copy& copy, cudaStream_t stream) const;
  /// The arrays that a launch works on.
  [[nodiscard]] Arrays seen_by(const Launch& launch) const;
};

/// Pinned host memory and device memory for each of a workload's buffers.
class Workspace : public Residence {
 public:
  explicit Workspace(std::span<const Buffer> buffers);

  /// These wait until they are done.
  void copy_whole(Way way) const;
  void poison_outputs_and_device() const;

 private:
  std::vector<DeviceMemory> device_memory_;
  std::vector<PinnedMemory> host_memory_;
};

}  // namespace overlap
