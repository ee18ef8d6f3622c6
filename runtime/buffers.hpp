#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "plan/plan.hpp"
#include "runtime/callback_stager.hpp"
#include "runtime/memory_cache.hpp"

namespace overlap::runtime {

/// Where a workload's buffers lie on the host and on a device. It does not own them.
struct BufferAddresses {
  Arrays host;
  Arrays device;
  MemoryCache* cache = nullptr;
  /// Made by `callbacks()`. Copies of this share it.
  std::shared_ptr<std::optional<CallbackStager>> callback_stager =
      std::make_shared<std::optional<CallbackStager>>();
  /// Where a kernel finds the pinned ones, and those of the user's that are on the device. Under
  /// WSL2, that is not where the host finds registered memory.
  std::vector<std::byte*> mapped;
  std::size_t max_pitch = 0;  // of a 2D copy

  [[nodiscard]] Bytes largest_staged() const;
  [[nodiscard]] CallbackStager& callbacks() const;

  /// With no stager, a staged copy returns when it is done.
  void enqueue(const plan::Copy& copy, cudaStream_t stream, Stager* stager = nullptr) const;
  /// All inputs or all outputs, or those of them that are in `among`, on the default stream.
  void enqueue_whole(plan::BusDirection direction, BufferSet among = ~BufferSet{}) const;
  /// The same, and waits until it is done.
  void copy_whole(plan::BusDirection direction, BufferSet among = ~BufferSet{}) const;
  /// Has the device write the host's inputs again, unchanged. That takes them out of the cache of
  /// the core that filled them, from which they would cross more slowly for as long as they stayed.
  void rewrite_inputs() const;
  /// The arrays that a launch works on.
  [[nodiscard]] Arrays seen_by(const Launch& launch) const;
  /// Takes other host arrays, in the same kinds of memory. What is in flight keeps the old ones.
  void bind(std::span<std::byte* const> addresses);

 private:
  void append(const plan::Copy& copy, const std::byte* chunk, cudaStream_t stream,
              Stager* stager) const;
};

/// Memory on the current device, beside host arrays that it does not own. Nothing may be in flight
/// when it is destroyed.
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

  std::vector<std::pair<std::shared_ptr<std::byte>, Bytes>> blocks_;
};

/// With host memory of the declared kinds as well. A buffer that never crosses has it too, for
/// `copy_whole` to fill and to read.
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
