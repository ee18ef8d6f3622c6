#include "overlap/calibrate/rig.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "overlap/calibrate/probe_kernels.hpp"
#include "overlap/runtime/quiet_core.hpp"

namespace overlap {

Bytes size_lasting(Seconds time, Rate rate) {
  return 64_KiB * std::max<std::size_t>(1, static_cast<std::size_t>(time / (64_KiB / rate)));
}

Side::Side(Bytes capacity, const DeviceShape& shape)
    : capacity_(capacity),
      blocks_(shape.multiprocessors),
      device_(allocate_device(capacity)),
      stream_(make_stream()) {
  const auto start = std::chrono::steady_clock::now();
  pinned_ = allocate_pinned(capacity);
  pinning_ = capacity / Seconds{std::chrono::steady_clock::now() - start};
  std::memset(pinned(), 1, capacity.count());
}

std::byte* Side::pageable() const {
  pageable_.resize(capacity_.count());
  return pageable_.data();
}

void Side::enqueue(Path path, Bytes size, Bytes offset) const {
  std::byte* const host = (crosses_cpu(path) ? pageable() : pinned()) + offset.count();
  std::byte* const gpu = device() + offset.count();
  if (path == Path::MappedRead) {
    move_words({.source = host, .loads = size}, blocks_, stream());
  } else if (path == Path::MappedWrite) {
    move_words({.target = host, .stores = size}, blocks_, stream());
  } else if (is_staged(path)) {
    if (!stager_) stager_.emplace();
    stager_->enqueue(way_of(path), host, gpu, size, stream());
  } else if (way_of(path) == Way::In) {
    OVERLAP_CUDA(cudaMemcpyAsync(gpu, host, size.count(), cudaMemcpyHostToDevice, stream()));
  } else {
    OVERLAP_CUDA(cudaMemcpyAsync(host, gpu, size.count(), cudaMemcpyDeviceToHost, stream()));
  }
}

void Side::enqueue_paced_stores(Bytes size, Rate pace) const {
  move_words({.target = pinned(), .stores = size, .pace = pace}, blocks_, stream());
}

RunTime Side::sample(const std::function<void()>& enqueue) const {
  const auto finish = [&] { OVERLAP_CUDA(cudaStreamSynchronize(stream())); };
  return take_quiet_sample([&] { return time_on_host(enqueue, finish); });
}

}  // namespace overlap
