#include "overlap/runtime/workspace.hpp"

#include "overlap/plan/host_arrays.hpp"

namespace overlap {

void Residence::enqueue(const Copy& copy, cudaStream_t stream) const {
  const Buffer& buffer = host.buffers[copy.buffer];
  const bool inbound = copy.way == Way::In;
  const std::size_t offset = buffer.offset_of(copy.region);
  std::byte* const on_host = host.addresses[copy.buffer] + offset;
  std::byte* const on_device = device.addresses[copy.buffer] + offset - copy.shift;
  if (buffer.memory == Memory::Staged) {
    for (std::size_t row = 0; row < copy.region.rows.size(); ++row) {
      stager->enqueue(copy.way, on_host + row * buffer.pitch(), on_device + row * buffer.pitch(),
                      Bytes{copy.region.bytes.size()}, stream);
    }
    return;
  }
  std::byte* const to = inbound ? on_device : on_host;
  const std::byte* const from = inbound ? on_host : on_device;
  const cudaMemcpyKind kind = inbound ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  if (buffer.is_one_run(copy.region)) {
    OVERLAP_CUDA(cudaMemcpyAsync(to, from, buffer.run_length(copy.region).count(), kind, stream));
  } else {
    OVERLAP_CUDA(cudaMemcpy2DAsync(to, buffer.pitch(), from, buffer.pitch(),
                                   copy.region.bytes.size(), copy.region.rows.size(), kind,
                                   stream));
  }
}

void Residence::copy_whole(Way way) const {
  for (BufferId id = 0; id < host.buffers.size(); ++id) {
    const Buffer& buffer = host.buffers[id];
    if (way == Way::In ? buffer.is_input() : buffer.is_output())
      enqueue({way, id, buffer.whole()}, nullptr);
  }
  OVERLAP_CUDA(cudaStreamSynchronize(nullptr));
}

Arrays Residence::seen_by(const Launch& launch) const {
  Arrays arrays = device;
  for (BufferId id = 0; id < arrays.addresses.size(); ++id) {
    arrays.addresses[id] =
        launch.mapped[id] ? host.addresses[id] : device.addresses[id] - launch.shift(id);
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
    host.addresses.push_back(
        buffer.is_pinned() ? pinned_memory_.emplace_back(allocate_pinned(buffer.allocation())).get()
                           : pageable_memory_.emplace_back(buffer.allocation().count()).data());
    if (buffer.memory == Memory::Staged && !stager) stager = std::make_shared<Stager>();
  }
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
