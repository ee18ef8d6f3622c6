#include "calibrate/call_cost.hpp"

namespace overlap::calibrate {

void CallCost::sample() {
  constexpr int calls = 64;
  constexpr Bytes size = 128_KiB;  // too large for the driver to embed
  const auto enqueue = [&] {
    for (int call = 0; call < calls; ++call) probe_stream_.enqueue(model::Path::H2D, size);
  };
  samples_.push_back(probe_stream_.sample(enqueue).enqueue / calls);
}

}  // namespace overlap::calibrate
