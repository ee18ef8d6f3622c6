#pragma once

#include <vector>

#include "overlap/calibrate/rig.hpp"

namespace overlap {

/// Each path alone, over a range of sizes and counts of transfers.
class SizeSweep final : public Probe {
 public:
  explicit SizeSweep(const Rig& rig);
  void sample() override;
  void report(Profile& profile) const override;

 private:
  struct Point {
    Path path;
    Bytes size;
    std::size_t transfers;
    std::vector<Seconds> samples;
  };

  const Rig& rig_;
  std::vector<Point> points_;
};

}  // namespace overlap
