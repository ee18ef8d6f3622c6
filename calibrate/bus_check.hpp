#pragma once

#include "calibrate/host_probes.hpp"
#include "strategies/strategy.hpp"

namespace overlap::calibrate {

/// A few of calibration's probes, for a bench, which needs no profile: for the pace of hybrid
/// plans, and for `compare` to refresh a profile by.
class BusCheck {
 public:
  explicit BusCheck(const DeviceShape& shape);

  [[nodiscard]] strategies::Pacing pacing_for(const Workload& workload) const;
  /// The rates of plain mapped loads and stores.
  [[nodiscard]] model::Duplex mapped_rates() const;
  /// With no samples yet. They must not outlive this.
  [[nodiscard]] HostProbes host_probes() const { return HostProbes{streams_}; }

 private:
  ProbeStreams streams_;
  model::Profile seen_;
};

}  // namespace overlap::calibrate
