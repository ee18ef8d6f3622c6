#pragma once

#include <vector>

#include "calibrate/probe.hpp"

namespace overlap::calibrate {

/// Each path alone, over a range of sizes and counts of transfers.
class SizeSweep final : public Probe {
 public:
  explicit SizeSweep(const ProbeStreams& streams);
  void sample() override;
  void report(model::Profile& profile) const override;

 private:
  struct Point {
    model::Path path;
    Bytes size;
    std::size_t transfers;
    std::vector<Seconds> samples;
  };

  const ProbeStreams& streams_;
  std::vector<Point> points_;
};

}  // namespace overlap::calibrate
