#include "overlap/calibrate/queueing.hpp"

#include <algorithm>
#include <chrono>

#include "overlap/runtime/hold.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;

constexpr int train_length = 32;
/// Long enough for the host to enqueue the whole train first, so that its speed is not measured.
constexpr Seconds gate = 300us;
/// A kernel can hold the train up for all of this. A copy's wait then reads as some 100 us, which
/// outlasts most launches of a pipeline.
constexpr Seconds traffic_length = 4ms;
/// Of the paced stores: short of where they begin to starve a copy.
constexpr double paced_load = 0.6;

}  // namespace

Queueing::Queueing(const Rig& rig, const Profile& rough) : rig_(rig) {
  const auto lasting = [&](Rate rate) {
    return std::min(size_lasting(traffic_length, rate), rig.first.capacity());
  };
  // The wait behind loads depends on how many a kernel has in flight, so it is left to the fit.
  for (const Path path : {Path::CopyIn, Path::CopyOut, Path::MappedWrite}) {
    traffic_.push_back({path, lasting(rough.alone(path))});
  }
  const Rate pace = rough.alone(Path::MappedWrite) * paced_load;
  traffic_.push_back({Path::MappedWrite, lasting(pace), pace});
}

Seconds Queueing::time_train(const Traffic& beside) const {
  const Path opposite = way_of(beside.path) == Way::In ? Path::CopyOut : Path::CopyIn;
  const Side& busy = rig_.side_for(beside.path);
  const Side& side = rig_.side_for(opposite);
  hold(side.stream(), gate);
  if (beside.pace > Rate{}) {
    busy.enqueue_paced_stores(beside.size, beside.pace);
  } else if (beside.size) {
    busy.enqueue(beside.path, beside.size);
  }
  side.enqueue(opposite, 4_KiB);  // changes engines, which is not to be timed
  OVERLAP_CUDA(cudaEventRecord(start_.get(), side.stream()));
  for (int copy = 0; copy < train_length; ++copy) side.enqueue(opposite, 4_KiB);
  OVERLAP_CUDA(cudaEventRecord(end_.get(), side.stream()));
  OVERLAP_CUDA(cudaStreamSynchronize(side.stream()));
  OVERLAP_CUDA(cudaStreamSynchronize(busy.stream()));
  return elapsed(start_, end_) / train_length;
}

void Queueing::sample() {
  for (Traffic& traffic : traffic_) {
    traffic.delays.push_back(time_train(traffic) - time_train({traffic.path}));
  }
}

void Queueing::report(Profile& profile) const {
  for (const auto& [path, size, pace, delays] : traffic_) {
    const Seconds delay = std::max(Seconds{}, Spread::of(delays).median);
    if (pace > Rate{}) {
      profile.paced_queueing = delay / paced_load;
    } else {
      profile.paths[path].queueing = delay;
    }
  }
}

}  // namespace overlap
