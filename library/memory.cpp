#include "overlap/library/memory.hpp"

#include <utility>

#include "runtime/resources.hpp"

namespace overlap {

void* detail::allocate_pinned(std::size_t bytes) {
  return runtime::allocate_pinned(Bytes{bytes}).release();
}

void detail::free_pinned(void* memory) noexcept { ignore_cuda(cudaFreeHost(memory)); }

void Registration::pin(std::span<const std::byte> memory) {
  if (memory.empty()) return;
  void* const start = const_cast<std::byte*>(memory.data());
  constexpr unsigned flags = cudaHostRegisterMapped | cudaHostRegisterPortable;
  cudaError_t status = cudaHostRegister(start, memory.size(), flags);
  // Constness says nothing of the pages, so they are taken as read-only only if they must be.
  if (status != cudaSuccess &&
      cudaHostRegister(start, memory.size(), flags | cudaHostRegisterReadOnly) == cudaSuccess) {
    ignore_cuda(std::exchange(status, cudaSuccess));
  }
  check_cuda(status, "cudaHostRegister", __FILE__, __LINE__);
  pinned_.reset(start);
}

void Registration::Unpin::operator()(void* memory) const noexcept {
  ignore_cuda(cudaHostUnregister(memory));
}

}  // namespace overlap
