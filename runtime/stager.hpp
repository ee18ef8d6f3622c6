#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "runtime/append.hpp"
#include "runtime/resources.hpp"

namespace overlap::runtime {

/// Copies pageable memory through pinned blocks: while the bus carries one, the host's cores fill
/// or empty another. It cuts the copies up, and a derived class says who does the host's part.
class Stager {
 public:
  Stager(const Stager&) = delete;
  Stager& operator=(const Stager&) = delete;
  virtual ~Stager() = default;

  /// Copies rows of `width` bytes, which have the same pitch on both sides. For H2D, the host's
  /// bytes are read as soon as a block is free, ahead of the stream.
  void enqueue(plan::BusDirection direction, std::byte* host, std::byte* device, Bytes width,
               cudaStream_t stream, std::size_t rows = 1, std::size_t pitch = 0);
  /// As `launch_append`, to a pageable array.
  void enqueue(const Append& append, std::byte* array, cudaStream_t stream);

 protected:
  using OnHost = std::function<void(std::byte* block)>;
  using OnBus = std::function<void(std::byte* block, cudaStream_t stream)>;

  /// Each block has a cache line more than `block_size`, for an append to report its place in. A
  /// copy is halved, so that the bus and the cores work at once, unless it is under `least_part`.
  Stager(Bytes block_size, Bytes least_part)
      : block_size_(block_size.count()), least_part_(least_part) {}

 private:
  /// Passes one block's worth. `on_bus` enqueues its crossing, and `on_host` may be called later.
  virtual void pass(plan::BusDirection direction, OnHost on_host, const OnBus& on_bus,
                    cudaStream_t stream) = 0;
  /// After the last block of a D2H copy.
  virtual void end_d2h(cudaStream_t /*stream*/) {}

  std::size_t block_size_;
  Bytes least_part_;
};

}  // namespace overlap::runtime
