#include "bench/input_backup.hpp"

#include "plan/composite.hpp"

namespace overlap::harness {

InputBackup::InputBackup(const Workload& workload, const Arrays& host) {
  const BufferSet written = plan::written_buffers(workload);
  for (BufferId id = 0; id < host.buffers.size(); ++id) {
    if (!written[id] || !host.buffers[id].is_input()) continue;
    const Bytes size = host.buffers[id].allocation();
    saved_.push_back({host.addresses[id], size, runtime::allocate_device(size)});
    OVERLAP_CUDA(cudaMemcpy(saved_.back().device.get(), host.addresses[id], size.count(),
                            cudaMemcpyHostToDevice));
  }
}

void InputBackup::restore() const {
  for (const auto& [host, size, device] : saved_) {
    OVERLAP_CUDA(cudaMemcpy(host, device.get(), size.count(), cudaMemcpyDeviceToHost));
  }
}

}  // namespace overlap::harness
