#include "calibrate/queueing.hpp"

#include <algorithm>
#include <chrono>

#include "runtime/delay.hpp"

namespace overlap::calibrate {
namespace {

using namespace std::chrono_literals;

constexpr int train_length = 32;
/// Long enough for the host to enqueue the whole train first, so that its speed is not measured.
constexpr Seconds gate = 300us;
/// A kernel can hold the train up for all of this. A copy's wait then reads as some 100 us, which
/// outlasts most launches of a pipeline.
constexpr Seconds traffic_length = 4ms;

}  // namespace

Queueing::Queueing(const ProbeStreams& streams, const model::Profile& rough) : streams_(streams) {
  const auto lasting = [&](Rate rate) {
    return std::min(size_lasting(traffic_length, rate), streams.first.capacity());
  };
  // The wait behind loads depends on how many a kernel has in flight, so it is left to the fit.
  for (const model::Path path : {model::Path::H2D, model::Path::D2H, model::Path::MappedWrite}) {
    traffic_.push_back({path, lasting(rough.alone(path))});
  }
}

Seconds Queueing::time_train(const Traffic& beside) const {
  const model::Path opposite = model::direction_of(beside.path) == plan::BusDirection::H2D
                                   ? model::Path::D2H
                                   : model::Path::H2D;
  const ProbeStream& busy = streams_.stream_for(beside.path);
  const ProbeStream& probe_stream = streams_.stream_for(opposite);
  runtime::launch_delay(probe_stream.stream(), gate);
  if (beside.size) busy.enqueue(beside.path, beside.size);
  probe_stream.enqueue(opposite, 4_KiB);  // changes engines, which is not to be timed
  OVERLAP_CUDA(cudaEventRecord(start_.get(), probe_stream.stream()));
  for (int copy = 0; copy < train_length; ++copy) probe_stream.enqueue(opposite, 4_KiB);
  OVERLAP_CUDA(cudaEventRecord(end_.get(), probe_stream.stream()));
  OVERLAP_CUDA(cudaStreamSynchronize(probe_stream.stream()));
  OVERLAP_CUDA(cudaStreamSynchronize(busy.stream()));
  return runtime::elapsed(start_, end_) / train_length;
}

void Queueing::sample() {
  for (Traffic& traffic : traffic_) {
    traffic.delays.push_back(time_train(traffic) - time_train({traffic.path}));
  }
}

void Queueing::report(model::Profile& profile) const {
  for (const auto& [path, size, delays] : traffic_)
    profile.paths[path].queueing = std::max(Seconds{}, plan::Spread::of(delays).median);
}

}  // namespace overlap::calibrate
