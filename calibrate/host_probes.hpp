#pragma once

#include <vector>

#include "calibrate/probe.hpp"
#include "model/refresh.hpp"

namespace overlap::calibrate {

/// The plain probes of `model::HostFigures`. One sample of them all takes about 15 ms on PCIe 5.
class HostProbes final : public Probe {
 public:
  /// Each stream must hold `model::bus_check_size`.
  explicit HostProbes(const ProbeStreams& streams) : streams_(streams) {}

  void sample() override;
  void report(model::Profile& profile) const override;
  [[nodiscard]] model::HostFigures median() const { return model::median(samples_); }

 private:
  [[nodiscard]] Rate rate_of(model::Path path, Bytes size) const;
  [[nodiscard]] model::Duplex both_at_once(model::Duplex alone,
                                           std::optional<model::Duplex> expected) const;
  [[nodiscard]] Seconds call_time(const std::function<void()>& call) const;

  const ProbeStreams& streams_;
  std::vector<model::HostFigures> samples_;
};

}  // namespace overlap::calibrate
