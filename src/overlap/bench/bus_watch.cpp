#include "overlap/bench/bus_watch.hpp"

#include "overlap/calibrate/call_cost.hpp"
#include "overlap/calibrate/contention.hpp"
#include "overlap/calibrate/misalignment.hpp"
#include "overlap/model/pacing.hpp"
#include "overlap/records/bench_file.hpp"

namespace overlap {

BusWatch::BusWatch(const DeviceShape& shape) : rig_(bus_check_size * 2, shape) {
  const Rate copy = rate_of(Path::CopyIn);
  const Rate stores = rate_of(Path::MappedWrite);
  seen_.paths[Path::CopyIn].beside[Path::CopyIn] = copy;
  seen_.paths[Path::MappedWrite].beside[Path::MappedWrite] = stores;
  const auto glance_at = [this](Probe&& probe) {
    for (int round = 0; round < 7; ++round) probe.sample();
    probe.report(seen_);
  };
  glance_at(PacedStores{rig_, copy, stores});
  glance_at(Misalignment{rig_});
  glance_at(MisalignedPressure{rig_, seen_});
}

Pacing BusWatch::pacing_for(const Workload& workload) const {
  return choose_pacing(seen_, workload);
}

Duplex BusWatch::check_two_way(Duplex alone) const {
  Race race{rig_, {Path::CopyIn, alone.in}, {Path::CopyOut, alone.out}};
  for (int round = 0; round < 5; ++round) race.sample();
  return {race.rate(0), race.rate(1)};
}

Seconds BusWatch::check_calls() const {
  CallCost calls{rig_.first};
  for (int round = 0; round < 5; ++round) calls.sample();
  return calls.median();
}

Rate BusWatch::rate_of(Path path) const {
  const Side& side = rig_.side_for(path);
  std::vector<Seconds> samples(5);
  for (Seconds& sample : samples) sample = side.time([&] { side.enqueue(path, bus_check_size); });
  return bus_check_size / Spread::of(samples).median;
}

}  // namespace overlap
