#pragma once

#include <array>

#include "plan/plan.hpp"
#include "runtime/memcpy_thread_pool.hpp"
#include "runtime/resources.hpp"

namespace overlap::runtime {

/// Copies pageable memory through a ring of pinned blocks, in stream order and without holding the
/// caller: while the bus carries one block, the host's cores fill or empty another.
class Stager {
 public:
  Stager();
  Stager(const Stager&) = delete;
  Stager& operator=(const Stager&) = delete;
  ~Stager() { drain(); }

  /// Makes later H2D copies wait for what is on `stream` now, before they read the host's bytes.
  void read_after(cudaStream_t stream);
  /// For H2D, the host's bytes are read as soon as a block is free, ahead of the stream.
  void enqueue(plan::BusDirection direction, std::byte* host, std::byte* device, Bytes size,
               cudaStream_t stream);
  /// Waits for the host's side of all copies, and ignores errors.
  void drain() noexcept;

 private:
  struct Block {
    PinnedMemory memory;
    Event filled = make_event();
    Event emptied = make_event();
  };
  struct Ring {
    Stream host_work = make_stream();
    std::array<Block, 4> blocks;
    std::size_t next = 0;
  };

  void enqueue_memcpy(std::byte* to, const std::byte* from, std::size_t size, cudaStream_t stream);

  std::array<Ring, 2> rings_;  // one each way
  Event written_ = make_event();
  MemcpyThreadPool threads_;
};

}  // namespace overlap::runtime
