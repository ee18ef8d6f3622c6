#include "overlap/model/assumed.hpp"

#include <algorithm>
#include <utility>

#include "overlap/plan/errors.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;

/// Nothing is known of how well a guessed profile predicts, so its interval is wide.
constexpr Margins unmeasured_margins{0.85, 1.25};

/// Pageable copies are bound by the host's memcpy, and keep their rates.
void scale_direction(Profile& profile, Way way, double factor) {
  for (const Path path : path_names.values()) {
    if (way_of(path) != way || crosses_cpu(path)) continue;
    PathProfile& scaled = profile.paths[path];
    scaled.fit.rate = scaled.fit.rate * factor;
    scaled.queueing /= factor;
    for (Rate& rate : scaled.beside.values) rate = rate * factor;
    for (SweepPoint& point : scaled.sweep) {
      point.time.median = scaled.fit.latency + (point.time.median - scaled.fit.latency) / factor;
    }
  }
  const auto scale = [&](auto& pair) {
    Rate& rate = way == Way::In ? pair.in : pair.out;
    rate = rate * factor;
  };
  std::ranges::for_each(profile.mapped_mixes, scale);
  std::ranges::for_each(profile.pitched_copies, scale);
  std::ranges::for_each(profile.duplex_copies, scale);
  std::ranges::for_each(profile.in_place_copies, scale);
  std::ranges::for_each(profile.misaligned_sizes, scale);
  scale(profile.misaligned);
  for (PacedPoint& paced : profile.paced_stores) {
    scale(paced.achieved);
    if (way == Way::Out) paced.offered = paced.offered * factor;
  }
  if (way == Way::In) profile.gathers_per_second *= factor;
  if (way == Way::Out) profile.paced_queueing /= factor;
}

void scale_latency(Profile& profile, double factor) {
  for (const OverheadField& field : overhead_fields) {
    profile.streams.*field.member *= factor;
    profile.graph.*field.member *= factor;
  }
  for (PathProfile& path : profile.paths.values) {
    for (SweepPoint& point : path.sweep) point.time.median += path.fit.latency * (factor - 1);
    path.fit.latency *= factor;
    path.fit.gap *= factor;
  }
}

/// Splits the time of a tiny copy evenly between the call, the engine and the way back.
Overheads overheads_for(Seconds latency) {
  const Seconds third = latency / 3;
  return {.enqueue_copy_in = third,
          .enqueue_copy_out = third,
          .enqueue_launch = third,
          .setup_copy_in = third,
          .setup_copy_out = third,
          .engine_switch = third,
          .handoff = third,
          .completion = third};
}

Rate checked_duplex(Rate duplex, Rate alone, const std::string& flag) {
  if (duplex > alone * 1.001) {
    throw InputError(flag + "-duplex is faster than " + flag +
                     "; give the rate of that one direction while the other is busy");
  }
  return duplex;
}

}  // namespace

AssumedProfile assume_profile(const BusFigures& figures) {
  if (!figures.in || !figures.out) {
    throw InputError("describe the bus with --profile, or with both --h2d and --d2h");
  }
  const Duplex alone{*figures.in, *figures.out};
  const Duplex together{checked_duplex(figures.in_duplex.value_or(alone.in), alone.in, "--h2d"),
                        checked_duplex(figures.out_duplex.value_or(alone.out), alone.out, "--d2h")};
  const Seconds latency = figures.latency.value_or(10us);

  AssumedProfile assumed;
  Profile& profile = assumed.profile;
  for (const Path path : path_names.values()) {
    const bool inbound = way_of(path) == Way::In;
    const double staging = crosses_cpu(path) ? 0.5 : 1;
    const Rate rate = (inbound ? alone.in : alone.out) * staging;
    profile.paths[path].fit = {latency, rate, latency / 3};
    for (const Path other : path_names.values()) {
      profile.paths[path].beside[other] = other == path ? rate
                                          : way_of(other) == way_of(path)
                                              ? rate * 0.5
                                              : (inbound ? together.in : together.out) * staging;
    }
  }
  profile.mapped_mixes = {together};
  profile.paced_stores = {{together.out, together}};
  profile.misaligned = {alone.in * 0.5, alone.out * 0.5};
  profile.gathers_per_second = alone.in.bytes_per_second / row_alignment;
  profile.device_class = figures.device_class.value_or(DeviceClass::TwoEngines);
  profile.pinning = profile.registering = alone.in * 0.25;
  profile.streams = profile.graph = overheads_for(latency);
  profile.margins = unmeasured_margins;

  auto& notes = assumed.assumptions;
  if (!figures.in_duplex)
    notes.emplace_back("outbound traffic does not slow inbound (--h2d-duplex)");
  if (!figures.out_duplex) {
    notes.emplace_back("inbound traffic does not slow outbound (--d2h-duplex)");
  }
  if (!figures.latency) notes.emplace_back("a tiny copy takes 10 us (--latency)");
  if (!figures.device_class) notes.emplace_back("the GPU has two copy engines (--device-class)");
  notes.emplace_back("an enqueue, a copy's set-up and a hand-off each take a third of the latency");
  notes.emplace_back("mapped memory runs and shares the bus as copies do");
  notes.emplace_back(
      "unpinned and misaligned transfers run at half the rate, and pinning at a quarter");
  notes.emplace_back("the interval is a guess, -15% to +25%, since this bus was not measured");
  return assumed;
}

AssumedProfile adjust_profile(Profile profile, const BusFigures& figures) {
  std::vector<std::string> notes;
  if (figures.in) {
    scale_direction(profile, Way::In, *figures.in / profile.alone(Path::CopyIn));
    notes.emplace_back("every pinned inbound rate of the profile scales with --h2d");
  }
  if (figures.out) {
    scale_direction(profile, Way::Out, *figures.out / profile.alone(Path::CopyOut));
    notes.emplace_back("every pinned outbound rate of the profile scales with --d2h");
  }
  if (figures.in_duplex) {
    profile.paths[Path::CopyIn].beside[Path::CopyOut] =
        checked_duplex(*figures.in_duplex, profile.alone(Path::CopyIn), "--h2d");
  }
  if (figures.out_duplex) {
    profile.paths[Path::CopyOut].beside[Path::CopyIn] =
        checked_duplex(*figures.out_duplex, profile.alone(Path::CopyOut), "--d2h");
  }
  if (figures.in_duplex || figures.out_duplex) {
    profile.duplex_copies.clear();
    notes.emplace_back("the duplex rates apply to copies; mapped memory shares as in the profile");
  }
  if (figures.latency) {
    scale_latency(profile, *figures.latency / profile.paths[Path::CopyIn].fit.latency);
    notes.emplace_back("every fixed cost of the profile scales with --latency");
  }
  profile.device_class = figures.device_class.value_or(profile.device_class);
  return {std::move(profile), std::move(notes)};
}

}  // namespace overlap
