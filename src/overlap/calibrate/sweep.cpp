#include "overlap/calibrate/sweep.hpp"

#include "overlap/calibrate/fit.hpp"

namespace overlap {

SizeSweep::SizeSweep(const Rig& rig) : rig_(rig) {
  for (const Path path : path_names.values()) {
    for (Bytes size = 256_B; size <= rig.first.capacity(); size = size * 4)
      points_.push_back({path, size, 1, {}});
    for (const std::size_t transfers : {16, 64}) points_.push_back({path, 16_MiB, transfers, {}});
  }
}

void SizeSweep::sample() {
  for (Point& point : points_) {
    const Side& side = rig_.side_for(point.path);
    const Bytes each = point.size / point.transfers;
    point.samples.push_back(side.time([&] {
      for (std::size_t i = 0; i < point.transfers; ++i) side.enqueue(point.path, each, each * i);
    }));
  }
}

void SizeSweep::report(Profile& profile) const {
  for (const auto& [path, size, transfers, samples] : points_) {
    profile.paths[path].sweep.push_back({size, transfers, Spread::of(samples)});
  }
  for (const Path path : path_names.values()) {
    PathProfile& measured = profile.paths[path];
    measured.fit = fit_line(measured.sweep);
    measured.beside[path] = measured.fit.rate;  // stands if no size is long enough to tell better
    measured.beside[path] = profile.alone(path, rig_.first.capacity() / 2);
  }
  profile.pinning = (rig_.first.pinning() + rig_.second.pinning()) * 0.5;
}

}  // namespace overlap
