#pragma once

#include "overlap/calibrate/rig.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap {

/// The bench needs no profile, so it takes its own brief look at the bus: for the pace of hybrid
/// plans, and for `compare` to see drift by. No prediction uses either.
class BusWatch {
 public:
  explicit BusWatch(const DeviceShape& shape);

  [[nodiscard]] Pacing pacing_for(const Workload& workload) const;
  [[nodiscard]] Duplex check() const { return {rate_of(Path::CopyIn), rate_of(Path::CopyOut)}; }
  /// A copy each way at once, as `calibrate` measures it, given their rates alone.
  [[nodiscard]] Duplex check_two_way(Duplex alone) const;
  [[nodiscard]] Seconds check_calls() const;

 private:
  [[nodiscard]] Rate rate_of(Path path) const;

  Rig rig_;
  Profile seen_;
};

}  // namespace overlap
