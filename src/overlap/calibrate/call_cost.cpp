#include "overlap/calibrate/call_cost.hpp"

namespace overlap {

void CallCost::sample() {
  constexpr int calls = 64;
  constexpr Bytes size = 128_KiB;  // too large for the driver to embed
  const auto enqueue = [&] {
    for (int call = 0; call < calls; ++call) side_.enqueue(Path::CopyIn, size);
  };
  samples_.push_back(side_.sample(enqueue).enqueue / calls);
}

}  // namespace overlap
