#include "model/floor.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "plan/composite.hpp"

namespace overlap::model {
namespace {

/// Every pair of rates that calibration saw the bus carry at once.
std::vector<Duplex> operating_points(const Profile& profile, Volume volume) {
  std::vector<Duplex> points;
  // Pairs were measured at one size, and the host's cache may make this volume faster.
  const auto add = [&](Path in, Path out, Duplex pair) {
    points.push_back(
        {pair.h2d * std::max(1.0, profile.alone(in, volume.in) / profile.alone(in)),
         pair.d2h * std::max(1.0, profile.alone(out, volume.out) / profile.alone(out))});
  };
  for (const Duplex& mix : profile.mapped_mixes) add(Path::MappedRead, Path::MappedWrite, mix);
  for (const PacedPoint& paced : profile.paced_stores)
    add(Path::H2D, Path::MappedWrite, paced.achieved);
  for (const Path in : {Path::H2D, Path::MappedRead}) {
    points.push_back({profile.alone(in, volume.in), {}});
    for (const Path out : {Path::D2H, Path::MappedWrite})
      add(in, out, {profile.paths[in].beside[out], profile.paths[out].beside[in]});
  }
  for (const Path out : {Path::D2H, Path::MappedWrite}) {
    points.push_back({{}, profile.alone(out, volume.out)});
  }
  if (!profile.duplex_copies.empty()) {
    const Kept kept = profile.kept_in_duplex(volume.in + volume.out);
    points.push_back({profile.alone(Path::H2D, volume.in) * kept.h2d,
                      profile.alone(Path::D2H, volume.out) * kept.d2h});
  }
  return points;
}

}  // namespace

Seconds floor_time(const Profile& profile, Volume volume, Seconds kernel) {
  // A linear programme with two constraints: its best answer divides the time between two points.
  const std::vector<Duplex> points = operating_points(profile, volume);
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

Seconds floor_time(std::span<const Profile> gpus, Volume volume, Seconds kernel) {
  double speed = 0;
  for (const Profile& profile : gpus) speed += 1 / floor_time(profile, volume, kernel).count();
  return Seconds{1 / speed};
}

Seconds floor_time(std::span<const Profile> gpus, const Workload& workload,
                   const TaskTimes& times) {
  Seconds kernels{};
  for (std::size_t task = 0; task < times.each.size(); ++task) {
    if (!workload.runs_on_host(task)) kernels += times.each[task];
  }
  if (!times.slowness.empty()) kernels *= std::ranges::min(times.slowness);
  return floor_time(gpus, plan::needed_volume(workload), kernels);
}

}  // namespace overlap::model
