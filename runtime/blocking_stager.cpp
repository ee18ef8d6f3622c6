#include "runtime/blocking_stager.hpp"

#include "runtime/memcpy_thread_pool.hpp"

namespace overlap::runtime {
namespace {

/// What one or two cores copy should still be in their caches when it crosses.
Bytes size_for_threads() {
  return MemcpyThreadPool::get().threads() > 2 ? MemoryCache::staging_size : 1_MiB;
}

}  // namespace

BlockingStager::BlockingStager(MemoryCache& cache)
    : Stager(size_for_threads(), 512_KiB), cache_(cache) {}

BlockingStager::~BlockingStager() {
  for (const Crossings& crossings : in_flight_) {
    for (const Crossing& each : crossings)
      ignore_cuda(cudaEventSynchronize(each.block->crossed.get()));
  }
}

void BlockingStager::finish_oldest(Crossings& crossings) {
  const auto& [block, afterwards] = crossings.front();
  OVERLAP_CUDA(cudaEventSynchronize(block->crossed.get()));
  if (afterwards) afterwards(block->memory.get());
  crossings.pop_front();
}

void BlockingStager::pass(plan::BusDirection direction, OnHost on_host, const OnBus& on_bus,
                          cudaStream_t stream) {
  const bool h2d = direction == plan::BusDirection::H2D;
  // D2H copies wait for a kernel, in which time the host should go on to the next chunk's input.
  const std::size_t most = h2d ? 4 : 8;
  Crossings& own = in_flight_[h2d ? 0 : 1];
  // One at a time, or the bus would stand idle while the host caught up.
  if (own.size() == most ||
      (own.size() > 1 && has_finished(cudaEventQuery(own.front().block->crossed.get()))))
    finish_oldest(own);

  // A copy of a block or two is too small to gain from more.
  if (!h2d && ++d2h_blocks_ == 3) cache_.grow();
  auto& [block, afterwards] =
      own.emplace_back(Crossing{h2d ? cache_.staging_block() : cache_.cold_staging_block()});
  if (h2d) on_host(block->memory.get());
  on_bus(block->memory.get(), stream);
  if (const cudaError_t status = cudaEventRecord(block->crossed.get(), stream);
      status != cudaSuccess) {
    ignore_cuda(cudaStreamSynchronize(stream));  // or the block would be lent again too soon
    throw_cuda_error(status, "cudaEventRecord", __FILE__, __LINE__);
  }
  if (!h2d) afterwards = std::move(on_host);
}

void BlockingStager::finish() {
  for (Crossings& crossings : in_flight_) {
    while (!crossings.empty()) finish_oldest(crossings);
  }
}

}  // namespace overlap::runtime
