#include "calibrate/sweep.hpp"

#include "calibrate/fit.hpp"

namespace overlap::calibrate {

SizeSweep::SizeSweep(const ProbeStreams& streams) : streams_(streams) {
  for (const model::Path path : model::path_names.values()) {
    for (Bytes size = 256_B; size <= streams.first.capacity(); size = size * 4)
      points_.push_back({path, size, 1, {}});
    for (const std::size_t transfers : {16, 64}) points_.push_back({path, 16_MiB, transfers, {}});
  }
}

void SizeSweep::sample() {
  for (Point& point : points_) {
    const ProbeStream& probe_stream = streams_.stream_for(point.path);
    const Bytes each = point.size / point.transfers;
    point.samples.push_back(probe_stream.time([&] {
      for (std::size_t i = 0; i < point.transfers; ++i)
        probe_stream.enqueue(point.path, each, each * i);
    }));
  }
}

void SizeSweep::report(model::Profile& profile) const {
  for (const auto& [path, size, transfers, samples] : points_) {
    profile.paths[path].sweep.push_back({size, transfers, plan::Spread::of(samples)});
  }
  for (const model::Path path : model::path_names.values()) {
    model::PathProfile& measured = profile.paths[path];
    measured.fit = fit_line(measured.sweep);
    measured.beside[path] = measured.fit.rate;  // stands if no size is long enough to tell better
    measured.beside[path] = profile.alone(path, streams_.first.capacity() / 2);
  }
  profile.pinning = streams_.pinning();
}

}  // namespace overlap::calibrate
