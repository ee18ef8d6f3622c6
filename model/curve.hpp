#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "overlap/plan/units.hpp"

namespace overlap::model {

/// Where a size lies on a curve.
inline double log_of(Bytes size) { return std::log(std::max(1.0, size.real())); }

/// Straight lines between points, and level beyond the ends.
class Curve {
 public:
  void add(double x, double y);
  /// A curve with no points is 1 everywhere, which suits the factors that curves hold.
  [[nodiscard]] double at(double x) const;

 private:
  std::vector<std::pair<double, double>> points_;
};

}  // namespace overlap::model
