#include "calibrate/bus_check.hpp"

#include "calibrate/call_cost.hpp"
#include "calibrate/contention.hpp"
#include "calibrate/probe_set.hpp"
#include "model/pacing.hpp"

namespace overlap::calibrate {

BusCheck::BusCheck(const DeviceShape& shape) : streams_(model::bus_check_size * 2, shape) {
  const Rate copy = rate_of(model::Path::H2D);
  const Rate stores = rate_of(model::Path::MappedWrite);
  seen_.paths[model::Path::H2D].beside[model::Path::H2D] = copy;
  seen_.paths[model::Path::MappedWrite].beside[model::Path::MappedWrite] = stores;
  ProbeSet probes{seen_};
  probes.add_pacing_probes(streams_);
  for (int round = 0; round < 5; ++round) probes.sample();
  probes.report(seen_);
}

strategies::Pacing BusCheck::pacing_for(const Workload& workload) const {
  return model::choose_pacing(seen_, workload);
}

model::Duplex BusCheck::check_two_way(model::Duplex alone) const {
  ConcurrentPair pair{streams_, {model::Path::H2D, alone.h2d}, {model::Path::D2H, alone.d2h}};
  for (int round = 0; round < 5; ++round) pair.sample();
  return {pair.rate(0), pair.rate(1)};
}

Seconds BusCheck::check_calls() const {
  CallCost calls{streams_.first};
  for (int round = 0; round < 5; ++round) calls.sample();
  return calls.median();
}

Rate BusCheck::rate_of(model::Path path) const {
  const ProbeStream& probe_stream = streams_.stream_for(path);
  std::vector<Seconds> samples(5);
  for (Seconds& sample : samples)
    sample = probe_stream.time([&] { probe_stream.enqueue(path, model::bus_check_size); });
  return model::bus_check_size / plan::Spread::of(samples).median;
}

}  // namespace overlap::calibrate
