#include "model/pacing.hpp"

#include <algorithm>
#include <cmath>

namespace overlap::model {

strategies::Pacing choose_pacing(std::span<const PacedPoint> paced_stores, Volume volume,
                                 double weight) {
  if (paced_stores.empty() || !volume.in || !volume.out) return {};
  // By shares of each direction's best, or fast stores would make up for starving the copies.
  Duplex best;
  for (const auto& [offered, achieved] : paced_stores)
    best = {std::max(best.h2d, achieved.h2d), std::max(best.d2h, achieved.d2h)};
  const Duplex knee = std::ranges::max(paced_stores, {}, [&](const PacedPoint& point) {
                        return point.achieved.h2d / best.h2d + point.achieved.d2h / best.d2h;
                      }).achieved;
  // Ahead of the copies, because stores pause between launches. Short of the knee, because a real
  // kernel's stores are less even than the probe's.
  constexpr double lead = 1.15;
  constexpr double margin = 0.98;
  const Seconds copies = volume.in / knee.h2d;
  const Rate rate = std::min(volume.out / copies * lead, knee.d2h * (margin / weight));
  return {rate, std::min(1.0, copies / (volume.out / rate))};
}

strategies::Pacing choose_pacing(const Profile& profile, const Workload& workload) {
  Traffic stores;
  for (const Piece& piece : workload.split(1)) {
    for (const Access& write : workload.footprint({piece}).writes) stores += write.traffic;
  }
  // Misaligned stores take longer on the link, so they reach its knee at a lower rate.
  const double at_worst = std::max(1.0, profile.alone(Path::MappedWrite) / profile.misaligned.d2h);
  const double slowdown =
      stores.misaligned
          ? std::lerp(1.0, at_worst, stores.misaligned / (stores.aligned + stores.misaligned))
          : 1;
  return choose_pacing(profile.paced_stores, Volume::of(workload.buffers()), slowdown);
}

}  // namespace overlap::model
