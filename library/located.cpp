#include "library/located.hpp"

#include <fmt/format.h>

#include "overlap/runtime/check.hpp"
#include "plan/composite.hpp"
#include "plan/plan.hpp"
#include "runtime/device.hpp"

namespace overlap::library {
namespace {

cudaMemoryType type_at(const Buffer& buffer, const std::byte* address) {
  cudaPointerAttributes attributes{};
  OVERLAP_CUDA(cudaPointerGetAttributes(&attributes, address));
  if (attributes.type == cudaMemoryTypeManaged)
    throw InputError(buffer.name + " is in managed memory, and must be in host or device memory");
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != runtime::current_gpu()) {
    throw InputError(fmt::format("{} is on device {}, and the job runs on device {}", buffer.name,
                                 attributes.device, runtime::current_gpu()));
  }
  return attributes.type;
}

}  // namespace

Locations locate(const Arrays& arrays) {
  Locations found{{arrays.buffers.begin(), arrays.buffers.end()}};
  for (BufferId id = 0; id < found.buffers.size(); ++id) {
    Buffer& buffer = found.buffers[id];
    if (!buffer.host_length()) continue;
    if (arrays.addresses[id] == nullptr) throw InputError(buffer.name + " has a null address");
    const std::span<const std::byte> bytes{arrays.addresses[id], buffer.host_length().count()};
    if (const auto pinned = runtime::pinned_allocation_of(bytes)) {
      buffer.memory = Memory::Pinned;
      found.read_only[id] = pinned->read_only;
      continue;
    }
    const cudaMemoryType first = type_at(buffer, &bytes.front());
    const cudaMemoryType last = type_at(buffer, &bytes.back());
    if ((first == cudaMemoryTypeDevice) != (last == cudaMemoryTypeDevice))
      throw InputError(buffer.name + " lies only partly in device memory");
    buffer.memory = first == cudaMemoryTypeDevice ? Memory::Device : Memory::Staged;
    found.pageable[id] = first == cudaMemoryTypeUnregistered && last == first;
  }
  return found;
}

void unstage(Locations& locations) {
  for (BufferId id = 0; id < locations.buffers.size(); ++id) {
    Buffer& buffer = locations.buffers[id];
    if (locations.pageable[id] && buffer.memory == Memory::Staged &&
        buffer.writes != Writes::Appended)
      buffer.memory = Memory::Pageable;
  }
}

BufferSet used_on_host(const Workload& workload) {
  BufferSet used;
  for (const Piece& whole : workload.split(1)) {
    if (!workload.runs_on_host(workload.task_of(whole))) continue;
    const Footprint footprint = workload.footprint({whole});
    for (const Access& read : footprint.reads) used.set(read.buffer);
    for (const Access& write : footprint.writes) used.set(write.buffer);
  }
  return used;
}

void require_usable(const Workload& workload, const Locations& locations,
                    std::span<const int> gpus) {
  const BufferSet on_device = plan::never_crossing(locations.buffers);
  const auto refuse = [&](BufferSet refused, const char* complaint) {
    for (BufferId id = 0; id < locations.buffers.size(); ++id) {
      if (refused[id]) throw InputError(locations.buffers[id].name + complaint);
    }
  };
  if (locations.read_only.any())
    refuse(plan::written_buffers(workload) & locations.read_only,
           " is written, and is registered as read-only");
  if (on_device.none()) return;
  refuse(on_device & used_on_host(workload),
         " is in device memory, and a step on the host uses it");
  if (std::ranges::count(gpus, gpus.front()) != std::ssize(gpus))
    refuse(on_device, " is in device memory, so the work cannot be split over GPUs");
}

}  // namespace overlap::library
