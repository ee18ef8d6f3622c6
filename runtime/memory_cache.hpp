#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "overlap/plan/buffer.hpp"
#include "runtime/resources.hpp"

namespace overlap::runtime {

/// Memory that takes longer to allocate than a small job takes to run, kept for the next job. Each
/// CUDA context has one, which all threads share and which lasts as long as the process.
class MemoryCache {
 public:
  /// Large beside the calls that copy it, and small beside the host's cache.
  static constexpr Bytes staging_size = 4_MiB;

  /// `staging_size` of pinned memory, and a cache line more.
  struct StagingBlock {
    PinnedMemory memory = allocate_pinned(staging_size + Bytes{row_alignment});
    Event crossed = make_event();
  };

  static MemoryCache& of_current_context();
  /// Frees what no one is using. Every context must still be there.
  static void free_all();

  /// Both need the cache's context to be current. Nothing may be in flight on the memory when the
  /// last pointer to it goes, since that does not wait as `cudaFree` would.
  std::shared_ptr<std::byte> device_memory(Bytes size);
  std::shared_ptr<StagingBlock> staging_block();

 private:
  std::mutex mutex_;
  std::deque<std::pair<Bytes, DeviceMemory>> device_;  // the oldest first
  std::vector<std::unique_ptr<StagingBlock>> staging_;
};

}  // namespace overlap::runtime
