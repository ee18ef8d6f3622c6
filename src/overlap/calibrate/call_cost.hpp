#pragma once

#include <vector>

#include "overlap/calibrate/rig.hpp"

namespace overlap {

/// The host's time for a plain call. `calibrate` and `bench` both take it, to show its drift.
class CallCost final : public Probe {
 public:
  explicit CallCost(const Side& side) : side_(side) {}
  void sample() override;
  void report(Profile& profile) const override { profile.plain_call = median(); }
  [[nodiscard]] Seconds median() const { return Spread::of(samples_).median; }

 private:
  const Side& side_;
  std::vector<Seconds> samples_;
};

}  // namespace overlap
