#include "overlap/calibrate/calibrate.hpp"

#include <string>
#include <utility>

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
using Clock = std::chrono::steady_clock;

/// Past the last-level cache of most hosts.
constexpr Bytes side_capacity = 256_MiB;
/// For the set-up and the rounds, though a slow bus still gets the fewest.
constexpr Seconds time_allowed = 11s;
constexpr int fewest_rounds = 5;

/// A few samples, for the later probes to size themselves by.
void sketch_in(Probe& probe, Profile& rough) {
  for (int round = 0; round < 3; ++round) probe.sample();
  probe.report(rough);
}

}  // namespace

template <typename Kind, typename... Arguments>
Kind& Calibrator::add(const Arguments&... arguments) {
  auto probe = std::make_unique<Kind>(arguments...);
  Kind& added = *probe;
  probes_.push_back(std::move(probe));
  return added;
}

Calibrator::Calibrator(Machine& machine)
    : device_class_(machine.copy_engines > 1 ? DeviceClass::TwoEngines : DeviceClass::OneEngine),
      rig_(side_capacity, machine.shape) {
  sketch_in(add<SizeSweep>(rig_), rough_);
  sketch_in(add<PacedStores>(rig_, rough_.alone(Path::CopyIn), rough_.alone(Path::MappedWrite)),
            rough_);
  machine.link = current_link(machine.pci_address);

  add<PathPairs>(rig_, rough_);
  add<DuplexSizes>(rig_, rough_);
  add<Queueing>(rig_, rough_);
  sketch_in(add<Misalignment>(rig_), rough_);
  add<MisalignedPressure>(rig_, rough_);
  add<Patterns>(rig_, rough_);
  pipelines_ = &add<Pipelines>(machine.shape, rough_);
  add<CallCost>(rig_.first);
  allowed_ = time_allowed - (Clock::now() - started_);
  take_round({});
}

void Calibrator::sample_until(double share, const Progress& progress) {
  while (spent_ < allowed_ * share || rounds_ < fewest_rounds * share) take_round(progress);
}

void Calibrator::top_up() {
  while (rounds_ < fewest_rounds) take_round({});
}

void Calibrator::take_round(const Progress& progress) {
  progress("calibrating: round " + std::to_string(rounds_ + 1));
  const auto start = Clock::now();
  for (const auto& probe : probes_) probe->sample();
  spent_ += Clock::now() - start;
  ++rounds_;
}

Calibration Calibrator::fit() const {
  Profile profile;
  profile.device_class = device_class_;
  for (const auto& probe : probes_) probe->report(profile);
  return {profile, pipelines_->trials()};
}

Calibration calibrate(Machine& machine, const Progress& progress) {
  progress("calibrating: setting up");
  Calibrator calibrator{machine};
  calibrator.sample_until(1, progress);
  progress("calibrating: fitting");
  return calibrator.fit();
}

}  // namespace overlap
