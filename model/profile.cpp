#include "model/profile.hpp"

#include <algorithm>

namespace overlap::model {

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
    by_size.add(log_of(point.size), rate.bytes_per_second);
    any = true;
  }
  if (!any) by_size.add(0, alone(path).bytes_per_second);
  return by_size;
}

Rate Profile::alone(Path path, Bytes volume) const {
  return {rate_by_size(path).at(log_of(volume))};
}

double Profile::kept(Path path, Path beside) const {
  return std::min(1.0, paths[path].beside[beside] / alone(path));
}

Kept Profile::kept_in_duplex(Bytes volume) const {
  if (duplex_copies.empty()) {
    return {kept(Path::H2D, Path::D2H), kept(Path::D2H, Path::H2D)};
  }
  Curve kept_h2d;
  Curve kept_d2h;
  for (const auto& [size, h2d, d2h] : duplex_copies) {
    kept_h2d.add(log_of(size), std::min(1.0, h2d / alone(Path::H2D, size / 2)));
    kept_d2h.add(log_of(size), std::min(1.0, d2h / alone(Path::D2H, size / 2)));
  }
  return {kept_h2d.at(log_of(volume)), kept_d2h.at(log_of(volume))};
}

}  // namespace overlap::model
