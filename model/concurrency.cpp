#include "model/concurrency.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace overlap::model {
namespace {

/// What a launch fills, if a unit of work takes a full GPU this long.
double share_at(Seconds per_work, const TimedLaunch& launch) {
  return per_work * launch.work < launch.alone ? per_work * launch.work / launch.alone : 1;
}

/// By the timeline model's law, with no bus and no host.
Seconds time_side_by_side(std::span<const TimedLaunch> launches, Seconds per_work) {
  struct Stream {
    std::deque<const TimedLaunch*> queue;
    Seconds done{};  // of the first one's time alone
    double speed = 0;

    [[nodiscard]] Seconds time_left() const { return (queue.front()->alone - done) / speed; }
  };
  std::map<std::size_t, Stream> streams;
  std::vector<Stream*> running;  // in the order that their launches started
  for (const TimedLaunch& launch : launches) {
    Stream& stream = streams[launch.stream];
    if (stream.queue.empty()) running.push_back(&stream);
    stream.queue.push_back(&launch);
  }

  Seconds now{};
  while (!running.empty()) {
    Capacity gpu;
    Stream* first = running.front();
    for (Stream* stream : running) {
      const double share = share_at(per_work, *stream->queue.front());
      stream->speed = gpu.covers(share);
      gpu.take(share);
      if (stream->speed > 0 && stream->time_left() < first->time_left()) first = stream;
    }
    const Seconds span = first->time_left();
    now += span;
    for (Stream* stream : running) stream->done += span * stream->speed;
    first->done = {};
    first->queue.pop_front();
    std::erase(running, first);
    if (!first->queue.empty()) running.push_back(first);
  }
  return now;
}

}  // namespace

std::vector<double> infer_shares(std::span<const TimedLaunch> launches, Seconds together) {
  Seconds in_turn{};
  Seconds high{};
  for (const TimedLaunch& launch : launches) {
    in_turn += launch.alone;
    high = std::max(high, launch.alone / launch.work);
  }
  constexpr double rounding = 1 + 1e-6;
  if (together * rounding < in_turn) {
    // If the streams ran out before the GPU did, any small share fits, and the largest stands.
    const Seconds most = std::max(together, time_side_by_side(launches, {})) * rounding;
    Seconds low{};
    for (int halving = 0; halving < 16; ++halving) {
      const Seconds middle = (low + high) / 2;
      (time_side_by_side(launches, middle) > most ? high : low) = middle;
    }
  }
  std::vector<double> shares;
  shares.reserve(launches.size());
  for (const TimedLaunch& launch : launches) shares.push_back(share_at(high, launch));
  return shares;
}

}  // namespace overlap::model
