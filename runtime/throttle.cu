#include "overlap/runtime/check.hpp"
#include "overlap/runtime/throttle.hpp"

namespace overlap {
namespace {

__device__ Throttle::Ticks link_reserved_until = 0;

}  // namespace

Throttle Throttle::of_current_device() {
  void* address = nullptr;
  OVERLAP_CUDA(cudaGetSymbolAddress(&address, link_reserved_until));
  return {static_cast<Ticks*>(address)};
}

}  // namespace overlap
