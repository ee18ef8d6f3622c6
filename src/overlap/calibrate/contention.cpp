#include "overlap/calibrate/contention.hpp"

#include <algorithm>
#include <future>

namespace overlap {

Race::Race(const Rig& rig, Runner first, Runner second, Seconds length)
    : lanes_{Lane{&rig.first, std::move(first)}, Lane{&rig.second, std::move(second)}},
      length_(length) {}

Rate Race::rate(std::size_t index) const { return {quantile(lanes_[index].rates, 0.5)}; }

void Race::run(std::size_t index, std::array<Bytes, 2> sizes) const {
  const Lane& lane = lanes_[index];
  const Bytes size = sizes[index];
  const Side& side = *lane.side;
  OVERLAP_CUDA(cudaEventRecord(lane.start.get(), side.stream()));
  if (lane.runner.pace > Rate{}) {
    lane.runner.paced_kernel(side, size, lane.runner.pace);
  } else if (lane.runner.in_place) {
    // It keeps ahead of the faster copy out, as in a plan. Behind it, every line would be cached.
    const std::size_t lead = std::max(sizes[1], size).count() - size.count();
    const std::byte* const source = lanes_[1].side->pinned() + lead;
    OVERLAP_CUDA(cudaMemcpyAsync(side.device(), source, size.count(), cudaMemcpyHostToDevice,
                                 side.stream()));
  } else {
    side.enqueue(lane.runner.path, size);
  }
  OVERLAP_CUDA(cudaEventRecord(lane.end.get(), side.stream()));
}

void Race::run_both(std::array<Bytes, 2> sizes) const {
  // A pageable copy holds the thread that asks for it, so it goes last, and two need two threads.
  const std::size_t lead = is_pageable(runner(0).path) ? 1 : 0;
  std::future<void> helper;
  if (is_pageable(runner(lead).path)) {
    int device = 0;
    OVERLAP_CUDA(cudaGetDevice(&device));
    helper = std::async(std::launch::async, [&, device] {
      OVERLAP_CUDA(cudaSetDevice(device));
      run(lead, sizes);
    });
  } else {
    run(lead, sizes);
  }
  run(1 - lead, sizes);
  if (helper.valid()) helper.get();
  for (const Lane& lane : lanes_) OVERLAP_CUDA(cudaEventSynchronize(lane.end.get()));
}

void Race::sample() {
  const bool first = lanes_[0].rates.empty();
  sample_as({first ? runner(0).alone : rate(0), first ? runner(1).alone : rate(1)});
}

void Race::sample_as(std::array<Rate, 2> expected) {
  // Each gets the bytes that it is expected to move in the same time, so that they end together.
  Seconds length = length_;
  for (std::size_t i = 0; i < 2; ++i) {
    length = std::min(length, lanes_[i].side->capacity() / expected[i]);
  }
  std::array<Bytes, 2> sizes;
  for (std::size_t i = 0; i < 2; ++i) sizes[i] = size_lasting(length, expected[i]);

  // A short race is for bytes that the host's cache can hold, so a first run puts them there.
  if (length_ < usual_length) run_both(sizes);
  run_both(sizes);

  std::array<Interval, 2> spans;
  for (std::size_t i = 0; i < 2; ++i) {
    spans[i] = {elapsed(lanes_[0].start, lanes_[i].start) + runner(i).latency,
                elapsed(lanes_[0].start, lanes_[i].end)};
  }
  const Seconds together =
      std::min(spans[0].end, spans[1].end) - std::max(spans[0].start, spans[1].start);
  for (std::size_t i = 0; i < 2; ++i) {
    const double alone = runner(i).alone.bytes_per_second;
    const Seconds by_itself = spans[i].end - spans[i].start - together;
    const double shared = together > Seconds{}
                              ? (sizes[i].real() - alone * by_itself.count()) / together.count()
                              : alone / 2;  // they took turns
    lanes_[i].rates.push_back(std::clamp(shared, alone / 100, alone * 1.1));
  }
}

PathPairs::PathPairs(const Rig& rig, const Profile& rough) {
  for (const Path one : path_names.values()) {
    for (const Path other : path_names.values()) {
      if (one >= other) continue;
      const Race::Runner a{one, rough.alone(one), {}};
      const Race::Runner b{other, rough.alone(other), {}};
      const bool in_order = &rig.side_for(one) == &rig.first;
      races_.emplace_back(rig, in_order ? a : b, in_order ? b : a);
    }
  }
}

void PathPairs::sample() { std::ranges::for_each(races_, &Race::sample); }

void PathPairs::report(Profile& profile) const {
  for (const Race& race : races_) {
    for (std::size_t i = 0; i < 2; ++i) {
      profile.paths[race.runner(i).path].beside[race.runner(1 - i).path] = race.rate(i);
    }
  }
}

DuplexSizes::DuplexSizes(const Rig& rig, const Profile& rough) {
  for (const Bytes each : {2_MiB, 5_MiB, 12_MiB, 20_MiB, 32_MiB, 64_MiB, 160_MiB}) {
    const auto copy_on = [&](Path path) {
      return Race::Runner{path, rough.alone(path, each), {}, rough.paths[path].fit.latency};
    };
    const Race::Runner in = copy_on(Path::CopyIn);
    const Race::Runner out = copy_on(Path::CopyOut);
    Race::Runner in_place = in;
    in_place.in_place = true;
    const Seconds length = each / in.alone;
    points_.push_back({length, {rig, in, out, length}, {rig, in_place, out, length}});
  }
}

void DuplexSizes::sample() {
  for (auto& [length, apart, in_place] : points_) {
    apart.sample();
    // Its lead must last with no help from the cache, or the copy out would pass it and give some.
    in_place.sample_as({apart.rate(0), apart.rate(1)});
  }
}

void DuplexSizes::report(Profile& profile) const {
  const auto point_of = [](const Race& race, Seconds length) {
    const double moved = (race.rate(0) + race.rate(1)).bytes_per_second * length.count();
    return SizedPoint{Bytes{static_cast<std::size_t>(moved)}, race.rate(0), race.rate(1)};
  };
  for (const auto& [length, apart, in_place] : points_) {
    profile.duplex_copies.push_back(point_of(apart, length));
    profile.in_place_copies.push_back(point_of(in_place, length));
  }
}

PacedStores::PacedStores(const Rig& rig, Rate copy_alone, Rate stores_alone, Seconds length,
                         const PacedKernel& kernel) {
  for (const double share :
       {0.2, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0}) {
    const Rate pace = stores_alone * share;
    races_.emplace_back(
        rig, Race::Runner{Path::CopyIn, copy_alone, {}},
        Race::Runner{
            .path = Path::MappedWrite, .alone = pace, .pace = pace, .paced_kernel = kernel},
        length);
  }
}

void PacedStores::sample() { std::ranges::for_each(races_, &Race::sample); }

std::vector<PacedPoint> PacedStores::points() const {
  std::vector<PacedPoint> points;
  points.reserve(races_.size());
  for (const Race& race : races_) {
    points.push_back({race.runner(1).pace, {race.rate(0), race.rate(1)}});
  }
  return points;
}

}  // namespace overlap
