#include "model/profile.hpp"

#include <algorithm>
#include <cmath>

namespace overlap::model {
namespace {

/// At most all, since a plan need not move the whole of a buffer.
double share_of(Bytes part, Bytes whole) { return part < whole ? part / whole : 1; }

Kept kept_at(const Profile& profile, const std::vector<SizedPoint>& points, Bytes volume) {
  Curve kept_h2d;
  Curve kept_d2h;
  for (const auto& [size, in, out] : points) {
    kept_h2d.add(log_of(size), std::min(1.0, in / profile.alone(Path::H2D, size / 2)));
    kept_d2h.add(log_of(size), std::min(1.0, out / profile.alone(Path::D2H, size / 2)));
  }
  return {kept_h2d.at(log_of(volume)), kept_d2h.at(log_of(volume))};
}

double gain_at(const std::vector<SizedGain>& points, Bytes volume) {
  Curve gains;
  for (const auto& [size, gain] : points) gains.add(log_of(size), gain);
  return gains.at(log_of(volume));
}

/// The cache cannot help an H2D copy more at a larger size. A point that says so is of a copy that
/// trailed the D2H copy, as older calibrations let it.
std::vector<SizedPoint> never_rising(std::vector<SizedPoint> points) {
  std::ranges::sort(points, {}, &SizedPoint::size);
  for (std::size_t i = 1; i < points.size(); ++i)
    points[i].h2d = std::min(points[i].h2d, points[i - 1].h2d);
  return points;
}

}  // namespace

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
  return kept_at(*this, duplex_copies, volume);
}

Kept Profile::kept_in_duplex(Volume volume, Bytes in_place) const {
  const Kept apart = kept_in_duplex(volume.in + volume.out);
  if (!in_place || in_place_copies.empty()) return apart;
  // All that is written competes for the cache.
  const Kept cached = kept_at(*this, never_rising(in_place_copies), volume.out * 2);
  return {std::lerp(apart.h2d, cached.h2d, share_of(in_place, volume.in)),
          std::lerp(apart.d2h, cached.d2h, share_of(in_place, volume.out))};
}

Duplex Profile::misaligned_at(Volume volume) const {
  if (misaligned_sizes.empty()) return misaligned;
  Curve loads;
  Curve stores;
  for (const auto& [size, in, out] : misaligned_sizes) {
    loads.add(log_of(size), in.bytes_per_second);
    stores.add(log_of(size), out.bytes_per_second);
  }
  return {Rate{loads.at(log_of(volume.in))}, Rate{stores.at(log_of(volume.out))}};
}

double Profile::misaligned_share(const Traffic& stores) const {
  if (!stores.misaligned) return 0;
  const double share = stores.misaligned / (stores.aligned + stores.misaligned);
  if (share < sparse_share) return sparse_misaligned_cost * share / sparse_share;
  return std::lerp(sparse_misaligned_cost, 1.0, (share - sparse_share) / (1 - sparse_share));
}

double Profile::pressure_of(const Traffic& stores, Volume volume) const {
  if (!stores.misaligned) return 1;
  const double share = stores.misaligned / (stores.aligned + stores.misaligned);
  // The root, since even a few of them hold up the rest.
  return std::lerp(1.0, gain_at(misaligned_pressure, volume.out), std::sqrt(share));
}

double Profile::read_back_gain(Volume volume, Bytes in_place) const {
  if (!in_place) return 1;
  return std::lerp(1.0, gain_at(read_back, volume.out), share_of(in_place, volume.in));
}

}  // namespace overlap::model
