#pragma once

#include <vector>

#include "calibrate/probe.hpp"

namespace overlap::calibrate {

/// The host's time for a plain call. `calibrate` and `bench` both take it, to show its drift.
class CallCost final : public Probe {
 public:
  explicit CallCost(const ProbeStream& probe_stream) : probe_stream_(probe_stream) {}
  void sample() override;
  void report(model::Profile& profile) const override { profile.plain_call = median(); }
  [[nodiscard]] Seconds median() const { return plan::Spread::of(samples_).median; }

 private:
  const ProbeStream& probe_stream_;
  std::vector<Seconds> samples_;
};

}  // namespace overlap::calibrate
