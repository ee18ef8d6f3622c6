#include "overlap/model/profile.hpp"

#include <algorithm>
#include <cmath>

namespace overlap {

SizeRange PathProfile::range() const {
  if (sweep.empty()) return {};
  const auto [smallest, largest] = std::ranges::minmax(sweep, {}, &SweepPoint::size);
  return {smallest.size, largest.size};
}

Rate Profile::alone(Path path, Bytes volume) const {
  const PathProfile& measured = paths[path];
  Curve by_size;
  bool any = false;
  for (const SweepPoint& point : measured.sweep) {
    // Only where latency is so small a part that an error in it does not matter.
    if (point.transfers > 1 || point.time.median < 8 * measured.fit.latency) continue;
    const Rate rate = point.size / (point.time.median - measured.fit.latency);
    by_size.add(std::log(point.size.real()), rate.bytes_per_second);
    any = true;
  }
  return any ? Rate{by_size.at(std::log(std::max(1.0, volume.real())))} : alone(path);
}

Rate balanced_pace(std::span<const PacedPoint> paced_stores, Volume volume) {
  if (paced_stores.empty() || !volume.in || !volume.out) return {};
  const auto out_share = [](double in, double out) { return out / (in + out); };
  Curve pace_by_share;
  pace_by_share.add(0, 0);
  for (const auto& [offered, achieved] : paced_stores) {
    // The achieved rate, not the offered one: past saturation more pressure only starves the copy.
    pace_by_share.add(out_share(achieved.in.bytes_per_second, achieved.out.bytes_per_second),
                      achieved.out.bytes_per_second);
  }
  // A little ahead, because the stores pause between launches and the copies do not.
  constexpr double lead = 1.1;
  return {pace_by_share.at(out_share(volume.in.real(), lead * volume.out.real()))};
}

}  // namespace overlap
