#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "overlap/plan/units.hpp"

namespace overlap::plan {

/// Interpolates between the two nearest values. There must be at least one.
double quantile(std::vector<double> values, double fraction);

struct Spread {
  Seconds median{};
  Seconds lower{};  // quartiles
  Seconds upper{};

  static Spread of(std::span<const Seconds> samples);
};

}  // namespace overlap::plan
