#include "runtime/stager.hpp"

#include <algorithm>
#include <memory>

namespace overlap::runtime {
namespace {

/// Large beside the hand-over between the driver's threads, and small beside the host's cache.
constexpr Bytes block_size = 8_MiB;

struct Memcpy {
  MemcpyThreadPool* pool;
  std::byte* to;
  const std::byte* from;
  std::size_t size;
};

}  // namespace

Stager::Stager() {
  for (Ring& ring : rings_) {
    for (Block& block : ring.blocks) block.memory = allocate_pinned(block_size);
  }
}

void Stager::enqueue_memcpy(std::byte* to, const std::byte* from, std::size_t size,
                            cudaStream_t stream) {
  auto task = std::make_unique<Memcpy>(Memcpy{&threads_, to, from, size});
  // Unlike cudaLaunchHostFunc, this calls back after a fault too, so the task is always freed.
  const cudaStreamCallback_t run = [](cudaStream_t, cudaError_t status, void* data) {
    const std::unique_ptr<Memcpy> owned{static_cast<Memcpy*>(data)};
    if (status == cudaSuccess) owned->pool->copy(owned->to, owned->from, owned->size);
  };
  OVERLAP_CUDA(cudaStreamAddCallback(stream, run, task.get(), 0));
  static_cast<void>(task.release());  // NOLINT(bugprone-unused-return-value): the callback owns it
}

void Stager::read_after(cudaStream_t stream) {
  OVERLAP_CUDA(cudaEventRecord(written_.get(), stream));
  OVERLAP_CUDA(cudaStreamWaitEvent(rings_[0].host_work.get(), written_.get()));
}

void Stager::enqueue(plan::BusDirection direction, std::byte* host, std::byte* device, Bytes size,
                     cudaStream_t stream) {
  const bool h2d = direction == plan::BusDirection::H2D;
  Ring& ring = rings_[h2d ? 0 : 1];
  cudaStream_t filler = h2d ? ring.host_work.get() : stream;
  cudaStream_t emptier = h2d ? stream : ring.host_work.get();

  const Block* block = nullptr;
  for (std::size_t offset = 0; offset < size.count(); offset += block_size.count()) {
    const std::size_t count = std::min(block_size.count(), size.count() - offset);
    block = &ring.blocks[ring.next++ % ring.blocks.size()];
    std::byte* const pinned = block->memory.get();

    OVERLAP_CUDA(cudaStreamWaitEvent(filler, block->emptied.get()));
    if (h2d) {
      enqueue_memcpy(pinned, host + offset, count, filler);
    } else {
      OVERLAP_CUDA(cudaMemcpyAsync(pinned, device + offset, count, cudaMemcpyDeviceToHost, filler));
    }
    OVERLAP_CUDA(cudaEventRecord(block->filled.get(), filler));

    OVERLAP_CUDA(cudaStreamWaitEvent(emptier, block->filled.get()));
    if (h2d) {
      OVERLAP_CUDA(
          cudaMemcpyAsync(device + offset, pinned, count, cudaMemcpyHostToDevice, emptier));
    } else {
      enqueue_memcpy(host + offset, pinned, count, emptier);
    }
    OVERLAP_CUDA(cudaEventRecord(block->emptied.get(), emptier));
  }
  // To its stream, a D2H copy has finished only when the bytes are in the user's memory.
  if (!h2d && block != nullptr) OVERLAP_CUDA(cudaStreamWaitEvent(stream, block->emptied.get()));
}

void Stager::drain() noexcept {
  for (const Ring& ring : rings_) ignore_cuda(cudaStreamSynchronize(ring.host_work.get()));
}

}  // namespace overlap::runtime
