#include "library/located.hpp"

#include "overlap/runtime/check.hpp"

namespace overlap::library {
namespace {

bool is_mapped_in_place(const Buffer& buffer, const std::byte* address) {
  cudaPointerAttributes attributes{};
  OVERLAP_CUDA(cudaPointerGetAttributes(&attributes, address));
  if (attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged) {
    throw InputError(buffer.name + " is in device or managed memory, and must be in host memory");
  }
  return attributes.type == cudaMemoryTypeHost && attributes.devicePointer == address;
}

}  // namespace

std::vector<Buffer> locate(const Arrays& host) {
  std::vector<Buffer> buffers{host.buffers.begin(), host.buffers.end()};
  for (BufferId id = 0; id < buffers.size(); ++id) {
    Buffer& buffer = buffers[id];
    if (!buffer.size()) continue;
    const bool pinned =
        is_mapped_in_place(buffer, host.addresses[id]) &&
        is_mapped_in_place(buffer, host.row<std::byte>(id, buffer.rows - 1) + buffer.row_bytes - 1);
    buffer.memory = pinned ? Memory::Pinned : Memory::Staged;
  }
  return buffers;
}

}  // namespace overlap::library
