#pragma once

#include <vector>

#include "overlap/plan/plan.hpp"
#include "overlap/runtime/resources.hpp"
#include "overlap/runtime/stager.hpp"

namespace overlap {

/// A workload's buffers on both sides of the bus. It does not own them.
struct Residence {
  Arrays host;
  Arrays device;
  std::shared_ptr<Stager> stager;  // if any buffer is staged

  void enqueue(const Copy& copy, cudaStream_t stream) const;
  /// All inputs or all outputs. Waits until it is done.
  void copy_whole(Way way) const;
  /// The arrays that a launch works on.
  [[nodiscard]] Arrays seen_by(const Launch& launch) const;
};

/// Host memory of the declared kind, and device memory for each of a workload's buffers.
class Workspace : public Residence {
 public:
  explicit Workspace(std::span<const Buffer> buffers);

  /// Waits until it is done.
  void poison_outputs_and_device() const;

 private:
  std::vector<DeviceMemory> device_memory_;
  std::vector<PinnedMemory> pinned_memory_;
  std::vector<std::vector<std::byte>> pageable_memory_;
};

}  // namespace overlap
