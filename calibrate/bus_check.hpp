#pragma once

#include "calibrate/probe.hpp"
#include "strategies/strategy.hpp"

namespace overlap::calibrate {

/// A few of calibration's probes, for a bench, which needs no profile: for the pace of hybrid
/// plans, and for `compare` to see drift by. No prediction uses either.
class BusCheck {
 public:
  explicit BusCheck(const DeviceShape& shape);

  [[nodiscard]] strategies::Pacing pacing_for(const Workload& workload) const;
  [[nodiscard]] model::Duplex check() const {
    return {rate_of(model::Path::H2D), rate_of(model::Path::D2H)};
  }
  /// A copy each way at once, as `calibrate` measures it, given their rates alone.
  [[nodiscard]] model::Duplex check_two_way(model::Duplex alone) const;
  [[nodiscard]] Seconds check_calls() const;

 private:
  [[nodiscard]] Rate rate_of(model::Path path) const;

  ProbeStreams streams_;
  model::Profile seen_;
};

}  // namespace overlap::calibrate
