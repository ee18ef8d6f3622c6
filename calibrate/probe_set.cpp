#include "calibrate/probe_set.hpp"

#include "calibrate/contention.hpp"
#include "calibrate/misalignment.hpp"

namespace overlap::calibrate {

void ProbeSet::preview(Probe& probe) {
  for (int round = 0; round < 3; ++round) probe.sample();
  probe.report(rough_);
}

void ProbeSet::add_pacing_probes(const ProbeStreams& streams) {
  preview(add<PacedStores>(streams, rough_.alone(model::Path::H2D),
                           rough_.alone(model::Path::MappedWrite)));
  add<Misalignment>(streams);
}

void ProbeSet::sample() {
  for (const auto& probe : probes_) probe->sample();
}

void ProbeSet::report(model::Profile& profile) const {
  for (const auto& probe : probes_) probe->report(profile);
}

}  // namespace overlap::calibrate
