#include "overlap/model/profile.hpp"

#include <algorithm>
#include <cmath>

namespace overlap {

SizeRange PathProfile::range() const {
  if (sweep.empty()) return {};
  const auto [smallest, largest] = std::ranges::minmax(sweep, {}, &SweepPoint::size);
  return {smallest.size, largest.size};
}

Curve Profile::rate_by_size(Path path) const {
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
  if (!any) by_size.add(0, alone(path).bytes_per_second);
  return by_size;
}

Rate Profile::alone(Path path, Bytes volume) const {
  return {rate_by_size(path).at(std::log(std::max(1.0, volume.real())))};
}

}  // namespace overlap
