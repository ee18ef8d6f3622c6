#include "overlap/library/memory.hpp"

#include "runtime/resources.hpp"

namespace overlap {

void* detail::allocate_pinned(std::size_t bytes) {
  return runtime::allocate_pinned(Bytes{bytes}).release();
}

void detail::free_pinned(void* memory) noexcept { ignore_cuda(cudaFreeHost(memory)); }

void Registration::pin(std::span<std::byte> memory) {
  if (memory.empty()) return;
  OVERLAP_CUDA(cudaHostRegister(memory.data(), memory.size(),
                                cudaHostRegisterMapped | cudaHostRegisterPortable));
  pinned_.reset(memory.data());
}

void Registration::Unpin::operator()(void* memory) const noexcept {
  ignore_cuda(cudaHostUnregister(memory));
}

}  // namespace overlap
