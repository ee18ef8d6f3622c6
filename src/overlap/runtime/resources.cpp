#include "overlap/runtime/resources.hpp"

#include <algorithm>

namespace overlap {
namespace {

Event make_event_with(unsigned flags) {
  cudaEvent_t event = nullptr;
  OVERLAP_CUDA(cudaEventCreateWithFlags(&event, flags));
  return Event{event};
}

}  // namespace

Stream make_stream() {
  cudaStream_t stream = nullptr;
  OVERLAP_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream{stream};
}

Event make_event() { return make_event_with(cudaEventDisableTiming); }
Event make_timing_event() { return make_event_with(cudaEventDefault); }

Seconds elapsed(const Event& from, const Event& to) {
  float milliseconds = 0;
  OVERLAP_CUDA(cudaEventElapsedTime(&milliseconds, from.get(), to.get()));
  return std::chrono::duration<double, std::milli>{milliseconds};
}

DeviceMemory allocate_device(Bytes size) {
  void* memory = nullptr;
  OVERLAP_CUDA(cudaMalloc(&memory, std::max(size, 1_B).count()));
  return DeviceMemory{static_cast<std::byte*>(memory)};
}

PinnedMemory allocate_pinned(Bytes size) {
  void* memory = nullptr;
  OVERLAP_CUDA(cudaHostAlloc(&memory, std::max(size, 1_B).count(), cudaHostAllocMapped));
  return PinnedMemory{static_cast<std::byte*>(memory)};
}

cudaStream_t StreamPool::operator[](std::size_t index) {
  while (streams_.size() <= index) streams_.push_back(make_stream());
  return streams_[index].get();
}

void StreamPool::drain() noexcept {
  for (const Stream& stream : streams_) ignore_cuda(cudaStreamSynchronize(stream.get()));
}

}  // namespace overlap
