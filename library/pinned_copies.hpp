#pragma once

#include <vector>

#include "library/located.hpp"
#include "runtime/memcpy_thread_pool.hpp"
#include "runtime/memory_cache.hpp"

namespace overlap::library {

/// The largest job whose time is mostly the latency of its copies, which mapped memory saves.
constexpr Bytes small_job = 256_KiB;

/// Pinned copies of a small job's pageable arrays, for the length of one run.
class PinnedCopies {
 public:
  PinnedCopies() = default;
  /// Puts each copy in the place of its array, in both arguments. It does nothing to a larger job.
  PinnedCopies(Arrays& arrays, Locations& locations);

  /// Copies the outputs to the user's arrays. Returns the time of the copies both ways.
  [[nodiscard]] Seconds deliver() const;

 private:
  std::shared_ptr<runtime::MemoryCache::StagingBlock> block_;
  std::vector<runtime::Memcpy2D> outputs_;
  Seconds time_{};
};

}  // namespace overlap::library
