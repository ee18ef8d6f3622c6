#pragma once

#include <array>
#include <deque>

#include "runtime/memory_cache.hpp"
#include "runtime/stager.hpp"

namespace overlap::runtime {

/// Has the calling thread do the host's part, which is faster where it would only be waiting. A D2H
/// copy has reached the user's memory only after `finish`. It borrows blocks as it needs them.
class BlockingStager final : public Stager {
 public:
  explicit BlockingStager(MemoryCache& cache);
  BlockingStager(const BlockingStager&) = delete;
  BlockingStager& operator=(const BlockingStager&) = delete;
  /// Waits for the bus, and drops what has not been delivered.
  ~BlockingStager() override;

  /// Returns when all copies are complete.
  void finish();

 private:
  struct Crossing {
    std::shared_ptr<MemoryCache::StagingBlock> block;
    OnHost afterwards;
  };
  using Crossings = std::deque<Crossing>;

  void pass(plan::BusDirection direction, OnHost on_host, const OnBus& on_bus,
            cudaStream_t stream) override;
  static void finish_oldest(Crossings& crossings);

  MemoryCache& cache_;
  std::array<Crossings, 2> in_flight_;  // each way
  std::size_t d2h_blocks_ = 0;
};

}  // namespace overlap::runtime
