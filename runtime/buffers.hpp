#pragma once

#include <utility>
#include <vector>

#include "plan/plan.hpp"
#include "runtime/resources.hpp"
#include "runtime/stager.hpp"

namespace overlap::runtime {

/// Where a workload's buffers lie on the host and on a device. It does not own them.
struct BufferAddresses {
  Arrays host;
  Arrays device;
  std::shared_ptr<Stager> stager;  // if any buffer is staged
  /// Where a kernel finds the pinned ones. Under WSL2, that is not where the host finds registered
  /// memory.
  std::vector<std::byte*> mapped;
  std::size_t max_pitch = 0;  // of a 2D copy

  void enqueue(const plan::Copy& copy, cudaStream_t stream) const;
  /// All inputs or all outputs. Waits until it is done.
  void copy_whole(plan::BusDirection direction) const;
  /// Has the device write the host's inputs again, unchanged. That takes them out of the cache of
  /// the core that filled them, from which they would cross more slowly for as long as they stayed.
  void rewrite_inputs() const;
  /// The arrays that a launch works on.
  [[nodiscard]] Arrays seen_by(const Launch& launch) const;
};

/// Memory on the current device, beside host arrays that it does not own.
class DeviceBuffers : public BufferAddresses {
 public:
  /// Room for all of every buffer, which suits any plan that has no arena.
  explicit DeviceBuffers(const Arrays& on_host);
  /// Just the room that a plan needs.
  DeviceBuffers(const Arrays& on_host, const plan::Plan& plan);

  /// Waits until it is done.
  void poison() const;

 private:
  std::byte* allocate(Bytes size);

  std::vector<std::pair<DeviceMemory, Bytes>> blocks_;
};

/// With host memory of the declared kinds as well.
class Workspace : public DeviceBuffers {
 public:
  explicit Workspace(std::span<const Buffer> buffers);

  /// On the host, all that is no input.
  void poison_outputs() const;

 private:
  std::vector<PinnedMemory> pinned_memory_;
  std::vector<std::vector<std::byte>> pageable_memory_;
};

}  // namespace overlap::runtime
