#include "model/floor.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace overlap::model {
namespace {

/// Every pair of rates that calibration saw the bus carry at once.
std::vector<Duplex> operating_points(const Profile& profile, Volume volume, Bytes in_place) {
  const double gain = profile.read_back_gain(volume, in_place);
  std::vector<Duplex> points = profile.mapped_mixes;
  for (const PacedPoint& paced : profile.paced_stores) points.push_back(paced.achieved);
  for (const Path in : {Path::H2D, Path::MappedRead}) {
    points.push_back({profile.alone(in, volume.in) * gain, {}});
    for (const Path out : {Path::D2H, Path::MappedWrite}) {
      points.push_back({profile.paths[in].beside[out], profile.paths[out].beside[in]});
    }
  }
  for (const Path out : {Path::D2H, Path::MappedWrite}) {
    points.push_back({{}, profile.alone(out, volume.out)});
  }
  if (!profile.duplex_copies.empty()) {
    const Kept kept = profile.kept_in_duplex(volume, in_place);
    points.push_back({profile.alone(Path::H2D, volume.in) * kept.h2d,
                      profile.alone(Path::D2H, volume.out) * kept.d2h});
  }
  return points;
}

}  // namespace

Seconds floor_time(const Profile& profile, Volume volume, Seconds kernel, Bytes in_place) {
  // A linear programme with two constraints: its best answer divides the time between two points.
  const std::vector<Duplex> points = operating_points(profile, volume, in_place);
  const double in = volume.in.real();
  const double out = volume.out.real();
  double best = std::numeric_limits<double>::infinity();
  for (const Duplex& a : points) {
    for (const Duplex& b : points) {
      const double determinant = a.h2d.bytes_per_second * b.d2h.bytes_per_second -
                                 b.h2d.bytes_per_second * a.d2h.bytes_per_second;
      if (determinant <= 0) continue;
      const double at_a =
          (in * b.d2h.bytes_per_second - out * b.h2d.bytes_per_second) / determinant;
      const double at_b =
          (out * a.h2d.bytes_per_second - in * a.d2h.bytes_per_second) / determinant;
      if (at_a >= 0 && at_b >= 0) best = std::min(best, at_a + at_b);
    }
  }
  return std::max(kernel, Seconds{best});
}

Seconds floor_time(std::span<const Profile> gpus, Volume volume, Seconds kernel, Bytes in_place) {
  double speed = 0;
  for (const Profile& profile : gpus)
    speed += 1 / floor_time(profile, volume, kernel, in_place).count();
  return Seconds{1 / speed};
}

}  // namespace overlap::model
