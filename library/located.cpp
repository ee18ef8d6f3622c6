#include "library/located.hpp"

#include "overlap/runtime/check.hpp"
#include "plan/composite.hpp"
#include "runtime/driver.hpp"

namespace overlap::library {
namespace {

/// Null unless it is pinned.
const void* device_pointer(const Buffer& buffer, const std::byte* address) {
  cudaPointerAttributes attributes{};
  OVERLAP_CUDA(cudaPointerGetAttributes(&attributes, address));
  if (attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged) {
    throw InputError(buffer.name + " is in device or managed memory, and must be in host memory");
  }
  return attributes.type == cudaMemoryTypeHost ? attributes.devicePointer : nullptr;
}

}  // namespace

Locations locate(const Arrays& host) {
  Locations found{{host.buffers.begin(), host.buffers.end()},
                  std::vector<const void*>(host.buffers.size())};
  for (BufferId id = 0; id < found.buffers.size(); ++id) {
    Buffer& buffer = found.buffers[id];
    if (!buffer.size()) continue;
    const std::byte* const first = host.addresses[id];
    if (first == nullptr) throw InputError(buffer.name + " has a null address");
    const std::byte* const last = host.row<std::byte>(id, buffer.rows - 1) + buffer.row_bytes - 1;
    buffer.memory = Memory::Staged;
    const void* const mapped = device_pointer(buffer, first);
    if (device_pointer(buffer, last) == nullptr || mapped == nullptr) continue;
    const runtime::HostAllocation allocation = runtime::host_allocation_at(first);
    if (allocation.id != runtime::host_allocation_at(last).id) continue;
    buffer.memory = Memory::Pinned;
    found.mapped[id] = mapped;
    found.read_only[id] = allocation.read_only;
  }
  return found;
}

void require_writable(const Workload& workload, const Locations& locations) {
  const BufferSet refused = plan::written_buffers(workload) & locations.read_only;
  for (BufferId id = 0; id < locations.buffers.size(); ++id) {
    if (refused[id])
      throw InputError(locations.buffers[id].name + " is written, and is registered as read-only");
  }
}

}  // namespace overlap::library
