#include "runtime/stager.hpp"

#include <algorithm>
#include <memory>

namespace overlap::runtime {
namespace {

/// Large beside the hand-over between the driver's threads, and small beside the host's cache.
constexpr Bytes largest_block = 8_MiB;

void enqueue_on_host(std::function<void()> work, cudaStream_t stream) {
  using Work = std::function<void()>;
  auto task = std::make_unique<Work>(std::move(work));
  // Unlike cudaLaunchHostFunc, this calls back after a fault too, so the task is always freed.
  const cudaStreamCallback_t run = [](cudaStream_t, cudaError_t status, void* data) {
    const std::unique_ptr<Work> owned{static_cast<Work*>(data)};
    if (status == cudaSuccess) (*owned)();
  };
  OVERLAP_CUDA(cudaStreamAddCallback(stream, run, task.get(), 0));
  static_cast<void>(task.release());  // NOLINT(bugprone-unused-return-value): the callback owns it
}

void enqueue_on_bus(const Memcpy2D& copy, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto [to, to_pitch, from, from_pitch, width, height] = copy;
  OVERLAP_CUDA(
      height == 1 ? cudaMemcpyAsync(to, from, width, kind, stream)
                  : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, stream));
}

}  // namespace

Stager::Stager(Bytes largest)
    : block_size_(round_up(std::clamp(largest, 1_B, largest_block).count(), row_alignment)) {
  for (Ring& ring : rings_) {
    // An append reports its place after the block's data.
    for (Block& block : ring.blocks)
      block.memory = allocate_pinned(Bytes{block_size_ + sizeof(Range)});
  }
}

void Stager::read_after(cudaStream_t stream) {
  OVERLAP_CUDA(cudaEventRecord(written_.get(), stream));
  OVERLAP_CUDA(cudaStreamWaitEvent(rings_[0].host_work.get(), written_.get()));
}

void Stager::pass(plan::BusDirection direction, cudaStream_t stream, const Stage& fill,
                  const Stage& empty) {
  const bool h2d = direction == plan::BusDirection::H2D;
  Ring& ring = rings_[h2d ? 0 : 1];
  cudaStream_t filler = h2d ? ring.host_work.get() : stream;
  cudaStream_t emptier = h2d ? stream : ring.host_work.get();
  Block& block = ring.blocks[ring.next++ % ring.blocks.size()];

  OVERLAP_CUDA(cudaStreamWaitEvent(filler, block.emptied.get()));
  fill(block.memory.get(), filler);
  OVERLAP_CUDA(cudaEventRecord(block.filled.get(), filler));
  OVERLAP_CUDA(cudaStreamWaitEvent(emptier, block.filled.get()));
  empty(block.memory.get(), emptier);
  OVERLAP_CUDA(cudaEventRecord(block.emptied.get(), emptier));
}

void Stager::await_d2h(cudaStream_t stream) {
  const Ring& ring = rings_[1];
  const Block& last = ring.blocks[(ring.next - 1) % ring.blocks.size()];
  OVERLAP_CUDA(cudaStreamWaitEvent(stream, last.emptied.get()));
}

void Stager::enqueue(plan::BusDirection direction, std::byte* host, std::byte* device, Bytes width,
                     cudaStream_t stream, std::size_t rows, std::size_t pitch) {
  if (!width) return;
  const bool h2d = direction == plan::BusDirection::H2D;
  const auto on_host = [pool = &threads_](const Memcpy2D& copy, cudaStream_t its_stream) {
    enqueue_on_host([pool, copy] { pool->copy(copy); }, its_stream);
  };
  // A block takes several rows, packed, or part of one.
  const std::size_t rows_each = std::max<std::size_t>(1, block_size_ / width.count());
  for (std::size_t row = 0; row < rows; row += rows_each) {
    for (std::size_t column = 0; column < width.count(); column += block_size_) {
      const std::size_t size = std::min(block_size_, width.count() - column);
      const std::size_t height = std::min(rows_each, rows - row);
      const std::size_t offset = row * pitch + column;
      const auto fill = [&](std::byte* block, cudaStream_t filler) {
        const Memcpy2D copy{block, size, (h2d ? host : device) + offset, pitch, size, height};
        h2d ? on_host(copy, filler) : enqueue_on_bus(copy, cudaMemcpyDeviceToHost, filler);
      };
      const auto empty = [&](std::byte* block, cudaStream_t emptier) {
        const Memcpy2D copy{(h2d ? device : host) + offset, pitch, block, size, size, height};
        h2d ? enqueue_on_bus(copy, cudaMemcpyHostToDevice, emptier) : on_host(copy, emptier);
      };
      pass(direction, stream, fill, empty);
    }
  }
  if (!h2d) await_d2h(stream);
}

void Stager::enqueue(const Append& append, std::byte* array, cudaStream_t stream) {
  const auto place_in = [this](std::byte* block) {
    return reinterpret_cast<Range*>(block + block_size_);
  };
  for (std::size_t first = 0; first < std::min(append.most, append.capacity);
       first += block_size_) {
    const auto fill = [&](std::byte* block, cudaStream_t filler) {
      launch_append_part(append, {first, first + block_size_}, block, place_in(block), filler);
    };
    const auto empty = [&](std::byte* block, cudaStream_t emptier) {
      const auto copy = [pool = &threads_, array, block, place = place_in(block)] {
        if (!place->empty())
          pool->copy({.to = array + place->begin, .from = block, .width = place->size()});
      };
      enqueue_on_host(copy, emptier);
    };
    pass(plan::BusDirection::D2H, stream, fill, empty);
  }
  await_d2h(stream);
}

void Stager::drain() noexcept {
  for (const Ring& ring : rings_) ignore_cuda(cudaStreamSynchronize(ring.host_work.get()));
}

}  // namespace overlap::runtime
