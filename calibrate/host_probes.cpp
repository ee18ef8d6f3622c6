#include "calibrate/host_probes.hpp"

#include "calibrate/contention.hpp"
#include "calibrate/probe_kernels.hpp"
#include "runtime/delay.hpp"

namespace overlap::calibrate {

void HostProbes::sample() {
  using model::bus_check_size;
  using model::Path;
  using model::small_check_size;
  const model::HostFigures last = samples_.empty() ? model::HostFigures{} : samples_.back();
  const ProbeStream& first = streams_.first;

  model::HostFigures now{{rate_of(Path::H2D, bus_check_size), rate_of(Path::D2H, bus_check_size)}};
  now.two_way = both_at_once(now.copies, last.two_way);
  now.mapped = {rate_of(Path::MappedRead, bus_check_size),
                rate_of(Path::MappedWrite, bus_check_size)};
  const Rate each_way = bus_check_size / first.time([&] {
    move_words({first.pinned(), bus_check_size, streams_.second.pinned(), bus_check_size},
               first.blocks(), first.stream());
  });
  now.mapped_two_way = {each_way, each_way};
  now.small_copies = {rate_of(Path::H2D, small_check_size), rate_of(Path::D2H, small_check_size)};
  // A copy too large for the driver to embed in its command.
  now.call = call_time([&] { first.enqueue(Path::H2D, 128_KiB); });
  now.launch_call = call_time([&] { runtime::launch_delay(first.stream(), {}); });
  now.round_trip = first.time([&] { first.enqueue(Path::D2H, 256_B); });
  now.pinning = streams_.pinning();
  samples_.push_back(now);
}

void HostProbes::report(model::Profile& profile) const {
  profile.host = median();
  profile.plain_call = profile.host->call.value();
}

Rate HostProbes::rate_of(model::Path path, Bytes size) const {
  const ProbeStream& probe_stream = streams_.stream_for(path);
  return size / probe_stream.time([&] { probe_stream.enqueue(path, size); });
}

model::Duplex HostProbes::both_at_once(model::Duplex alone,
                                       std::optional<model::Duplex> expected) const {
  const Seconds length = model::bus_check_size / std::max(alone.h2d, alone.d2h);
  ConcurrentPair pair{
      streams_, {model::Path::H2D, alone.h2d}, {model::Path::D2H, alone.d2h}, length};
  const model::Duplex rates = expected.value_or(alone);
  pair.sample_as({rates.h2d, rates.d2h});
  return {pair.rate(0), pair.rate(1)};
}

Seconds HostProbes::call_time(const std::function<void()>& call) const {
  constexpr int calls = 64;
  const auto enqueue = [&] {
    for (int made = 0; made < calls; ++made) call();
  };
  return streams_.first.sample(enqueue).enqueue / calls;
}

}  // namespace overlap::calibrate
