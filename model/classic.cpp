#include "model/classic.hpp"

#include <algorithm>

#include "model/bus.hpp"

namespace overlap::model {
namespace {

/// One direction's transfers, whole and for one chunk.
struct Stage {
  Seconds whole{};
  Seconds chunk{};

  void add(const LinearFit& fit, Rate rate, Bytes bytes, double transfers, double chunks) {
    if (!bytes) return;
    whole += fit.latency + bytes / rate + fit.gap * (transfers - 1);
    chunk += fit.latency + bytes / rate / chunks + fit.gap * std::max(0.0, transfers / chunks - 1);
  }
};

}  // namespace

Seconds classic_time(const Profile& profile, const Outline& outline, Seconds kernel) {
  PerPath<Bytes> bytes;
  PerPath<double> transfers;
  double chunks = 0;
  for (const Step& step : outline.steps) {
    if (step.kind == StepKind::Launch) {
      ++chunks;
      bytes[Path::MappedRead] += step.loads.bytes();
      bytes[Path::MappedWrite] += step.stores.bytes();
    } else {
      bytes[Bus::path_of(step)] += step.bytes;
      ++transfers[Bus::path_of(step)];
    }
  }

  const auto fit = [&](Path path) -> const LinearFit& { return profile.paths[path].fit; };
  const bool hybrid = chunks > 1 && bytes[Path::H2D] && bytes[Path::MappedWrite];
  // Hybrid takes its G from copies and mapped writes that run together. One that was starved there
  // is given its part of their sum, since in a pipeline it does not stay starved.
  const auto rate = [&](Path path) {
    if (!hybrid || (path != Path::H2D && path != Path::MappedWrite)) return fit(path).rate;
    const Path other = path == Path::H2D ? Path::MappedWrite : Path::H2D;
    const Rate beside = profile.paths[path].beside[other];
    const Rate part =
        (beside + profile.paths[other].beside[path]) * (bytes[path] / (bytes[path] + bytes[other]));
    return std::min(fit(path).rate, std::max(beside, part));
  };

  Stage in;
  Stage out;
  for (const Path path : {Path::H2D, Path::D2H, Path::PageableH2D, Path::PageableD2H,
                          Path::StagedH2D, Path::StagedD2H}) {
    (direction_of(path) == plan::BusDirection::H2D ? in : out)
        .add(fit(path), rate(path), bytes[path], transfers[path], chunks);
  }
  // A kernel on mapped memory takes the longest of its loads, its work and its stores.
  Seconds latency{};
  for (const Path path : {Path::MappedRead, Path::MappedWrite}) {
    if (!bytes[path]) continue;
    kernel = std::max(kernel, bytes[path] / rate(path));
    latency += fit(path).latency;
  }
  const Stage compute{kernel + latency, kernel / chunks + latency};

  if (profile.device_class == DeviceClass::ImplicitSync) {
    return std::max(in.whole + compute.chunk, in.chunk + compute.whole) + out.whole;
  }
  const Seconds pipelined =
      std::max({in.whole + compute.chunk + out.chunk, in.chunk + compute.whole + out.chunk,
                in.chunk + compute.chunk + out.whole});
  return profile.device_class == DeviceClass::OneEngine ? std::max(pipelined, in.whole + out.whole)
                                                        : pipelined;
}

}  // namespace overlap::model
