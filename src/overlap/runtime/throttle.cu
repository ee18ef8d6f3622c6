#include "overlap/runtime/check.hpp"
#include "overlap/runtime/throttle.hpp"

namespace overlap {
namespace {

__device__ Throttle::Ticks link_booked_until = 0;

}  // namespace

Throttle Throttle::find() {
  void* address = nullptr;
  OVERLAP_CUDA(cudaGetSymbolAddress(&address, link_booked_until));
  return {static_cast<Ticks*>(address)};
}

}  // namespace overlap
