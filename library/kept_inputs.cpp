#include "library/kept_inputs.hpp"

#include <utility>

#include "library/located.hpp"
#include "plan/addresses.hpp"
#include "plan/composite.hpp"

namespace overlap::library {

KeptInputs::KeptInputs(const Workload& workload) {
  const BufferSet left_out = plan::written_buffers(workload) | used_on_host(workload);
  for (BufferId id = 0; id < workload.buffers().size(); ++id) {
    const Bytes size = workload.buffers()[id].host_length();
    if (workload.buffers()[id].kept && size && !left_out[id])
      inputs_.push_back({id, size, runtime::allocate_device(size)});
  }
}

Bytes KeptInputs::size() const {
  Bytes total;
  for (const Input& input : inputs_) total += input.size;
  return total;
}

void KeptInputs::invalidate(std::span<const std::byte> bytes) {
  const Range changed = plan::addresses_of(bytes.data(), bytes.size());
  for (Input& input : inputs_) {
    if (!intersect(changed, plan::addresses_of(input.source, input.size.count())).empty())
      input.source = nullptr;
  }
}

void KeptInputs::substitute(Arrays& arrays, const std::function<void()>& wait) {
  for (auto& [id, size, copy, source] : inputs_) {
    const std::byte* const host = std::exchange(arrays.addresses[id], copy.get());
    if (source == host) continue;
    source = nullptr;
    wait();
    OVERLAP_CUDA(cudaMemcpy(copy.get(), host, size.count(), cudaMemcpyDefault));
    source = host;  // our streams are blocking, so they follow that copy
  }
}

}  // namespace overlap::library
