#pragma once

#include <array>
#include <functional>

#include "plan/plan.hpp"
#include "runtime/append.hpp"
#include "runtime/memcpy_thread_pool.hpp"
#include "runtime/resources.hpp"

namespace overlap::runtime {

/// Copies pageable memory through a ring of pinned blocks, in stream order and without holding the
/// caller: while the bus carries one block, the host's cores fill or empty another.
class Stager {
 public:
  /// Its blocks are no larger than the largest copy needs.
  explicit Stager(Bytes largest = 8_MiB);
  Stager(const Stager&) = delete;
  Stager& operator=(const Stager&) = delete;
  ~Stager() { drain(); }

  /// Makes later H2D copies wait for what is on `stream` now, before they read the host's bytes.
  void read_after(cudaStream_t stream);
  /// Copies rows of `width` bytes, which have the same pitch on both sides. For H2D, the host's
  /// bytes are read as soon as a block is free, ahead of the stream.
  void enqueue(plan::BusDirection direction, std::byte* host, std::byte* device, Bytes width,
               cudaStream_t stream, std::size_t rows = 1, std::size_t pitch = 0);
  /// As `launch_append`, to a pageable array.
  void enqueue(const Append& append, std::byte* array, cudaStream_t stream);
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
  using Stage = std::function<void(std::byte* block, cudaStream_t stream)>;

  /// Passes data through the next block of a ring.
  void pass(plan::BusDirection direction, cudaStream_t stream, const Stage& fill,
            const Stage& empty);
  /// To its stream, a D2H copy has finished only when the bytes are in the user's memory.
  void await_d2h(cudaStream_t stream);

  std::size_t block_size_;
  std::array<Ring, 2> rings_;  // one each way
  Event written_ = make_event();
  MemcpyThreadPool& threads_ = MemcpyThreadPool::get();
};

}  // namespace overlap::runtime
