#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "overlap/plan/units.hpp"

namespace overlap {

/// Interpolates between the two nearest values. There must be at least one.
double quantile(std::vector<double> values, double fraction);

struct Spread {
  Seconds median{};
  Seconds lower{};  // quartiles
  Seconds upper{};

  static Spread of(std::span<const Seconds> samples);
};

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

}  // namespace overlap
