#include "overlap/model/pacing.hpp"

#include <algorithm>

namespace overlap {

Pacing choose_pacing(std::span<const PacedPoint> paced_stores, Volume volume) {
  if (paced_stores.empty() || !volume.in || !volume.out) return {};
  const Duplex knee = std::ranges::max(paced_stores, {}, [](const PacedPoint& point) {
                        return point.achieved.in + point.achieved.out;
                      }).achieved;
  // Ahead of the copies, because stores pause between launches. Short of the knee, because a real
  // kernel's stores are less even than the probe's.
  constexpr double lead = 1.15;
  constexpr double margin = 0.98;
  const Seconds copies = volume.in / knee.in;
  const Rate rate = std::min(volume.out / copies * lead, knee.out * margin);
  return {rate, std::min(1.0, copies / (volume.out / rate))};
}

}  // namespace overlap
