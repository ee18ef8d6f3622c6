#include "overlap/calibrate/calibrate.hpp"

#include <array>
#include <chrono>
#include <string>

#include "overlap/calibrate/call_cost.hpp"
#include "overlap/calibrate/contention.hpp"
#include "overlap/calibrate/misalignment.hpp"
#include "overlap/calibrate/patterns.hpp"
#include "overlap/calibrate/pipelines.hpp"
#include "overlap/calibrate/queueing.hpp"
#include "overlap/calibrate/sweep.hpp"
#include "overlap/records/system.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;

/// Past the last-level cache of most hosts.
constexpr Bytes side_capacity = 256_MiB;
/// Rounds go on until this much time has passed, but a slow bus still gets the fewest.
constexpr Seconds time_allowed = 11s;
constexpr int fewest_rounds = 5;

/// A few samples, for the later probes to size themselves by.
void sketch_in(Probe& probe, Profile& rough) {
  for (int round = 0; round < 3; ++round) probe.sample();
  probe.report(rough);
}

}  // namespace

Calibration calibrate(Machine& machine, const Progress& progress) {
  const auto deadline = std::chrono::steady_clock::now() + time_allowed;
  progress("calibrating: setting up");
  const Rig rig{side_capacity, machine.shape};
  Profile rough;
  SizeSweep sweep{rig};
  sketch_in(sweep, rough);
  PacedStores paced{rig, rough.alone(Path::CopyIn), rough.alone(Path::MappedWrite)};
  sketch_in(paced, rough);
  machine.link = current_link(machine.pci_address);

  PathPairs pairs{rig, rough};
  DuplexSizes duplex{rig, rough};
  Queueing queueing{rig, rough};
  Misalignment misalignment{rig};
  Patterns patterns{rig, rough};
  Pipelines pipelines{machine.shape, rough};
  CallCost calls{rig.first};
  const std::array<Probe*, 9> probes{&sweep,        &paced,    &pairs,     &duplex, &queueing,
                                     &misalignment, &patterns, &pipelines, &calls};
  for (int round = 1; round <= fewest_rounds || std::chrono::steady_clock::now() < deadline;
       ++round) {
    progress("calibrating: round " + std::to_string(round));
    for (Probe* probe : probes) probe->sample();
  }

  progress("calibrating: fitting");
  Profile profile;
  profile.device_class =
      machine.copy_engines > 1 ? DeviceClass::TwoEngines : DeviceClass::OneEngine;
  for (const Probe* probe : probes) probe->report(profile);
  return {profile, pipelines.trials()};
}

}  // namespace overlap
