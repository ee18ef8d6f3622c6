#include "calibrate/bus_check.hpp"

#include "calibrate/probe_set.hpp"
#include "model/pacing.hpp"

namespace overlap::calibrate {

BusCheck::BusCheck(const DeviceShape& shape) : streams_(model::bus_check_size * 2, shape) {
  HostProbes plain{streams_};
  for (int round = 0; round < 5; ++round) plain.sample();
  plain.report(seen_);
  seen_.paths[model::Path::H2D].beside[model::Path::H2D] = seen_.host->copies.h2d;
  seen_.paths[model::Path::MappedWrite].beside[model::Path::MappedWrite] = mapped_rates().d2h;
  ProbeSet probes{seen_};
  probes.add_pacing_probes(streams_);
  for (int round = 0; round < 5; ++round) probes.sample();
  probes.report(seen_);
}

strategies::Pacing BusCheck::pacing_for(const Workload& workload) const {
  return model::choose_pacing(seen_, workload);
}

model::Duplex BusCheck::mapped_rates() const { return seen_.host.value().mapped.value(); }

}  // namespace overlap::calibrate
