#include "overlap/runtime/workspace.hpp"

#include "overlap/plan/host_arrays.hpp"

namespace overlap {

void Residence::enqueue(const Copy& copy, cudaStream_t stream) const {
  const Buffer& buffer = host.buffers[copy.buffer];
  const bool inbound = copy.way == Way::In;
  const std::size_t offset = buffer.offset_of(copy.region);
  std::byte* to = (inbound ? device : host).addresses[copy.buffer] + offset;
  const std::byte* from = (inbound ? host : device).addresses[copy.buffer] + offset;
  const cudaMemcpyKind kind = inbound ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  if (buffer.is_contiguous(copy.region)) {
    OVERLAP_CUDA(cudaMemcpyAsync(to, from, copy.region.size().count(), kind, stream));
  } else {
    OVERLAP_CUDA(cudaMemcpy2DAsync(to, buffer.pitch(), from, buffer.pitch(),
                                   copy.region.bytes.size(), copy.region.rows.size(), kind,
                                   stream));
  }
}

Arrays Residence::seen_by(const Launch& launch) const {
  Arrays arrays = device;
  for (BufferId id = 0; id < arrays.addresses.size(); ++id) {
    if (launch.mapped[id]) arrays.addresses[id] = host.addresses[id];
  }
  return arrays;
}

Workspace::Workspace(std::span<const Buffer> buffers) : Residence{{buffers, {}}, {buffers, {}}} {
  // The device first: it refuses at once what is too large, where pinning would take minutes.
  for (const Buffer& buffer : buffers) {
    device.addresses.push_back(
        device_memory_.emplace_back(allocate_device(buffer.allocation())).get());
  }
  for (const Buffer& buffer : buffers) {
    host.addresses.push_back(host_memory_.emplace_back(allocate_pinned(buffer.allocation())).get());
  }
}

void Workspace::copy_whole(Way way) const {
  for (BufferId id = 0; id < host.buffers.size(); ++id) {
    const Buffer& buffer = host.buffers[id];
    if (way == Way::In ? buffer.is_input() : buffer.is_output()) {
      enqueue({way, id, buffer.whole()}, nullptr);
    }
  }
  OVERLAP_CUDA(cudaStreamSynchronize(nullptr));
}

void Workspace::poison_outputs_and_device() const {
  for (BufferId id = 0; id < host.buffers.size(); ++id) {
    const Buffer& buffer = host.buffers[id];
    OVERLAP_CUDA(cudaMemsetAsync(device.addresses[id], poison_byte, buffer.allocation().count()));
    if (!buffer.is_input()) poison(host, id);
  }
  OVERLAP_CUDA(cudaStreamSynchronize(nullptr));
}

}  // namespace overlap
