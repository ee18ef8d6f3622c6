#include "plan/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace overlap::plan {

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(values.at(below), values[std::min(below + 1, values.size() - 1)],
                   position - static_cast<double>(below));
}

Spread Spread::of(std::span<const Seconds> samples) {
  std::vector<double> values;
  std::ranges::transform(samples, std::back_inserter(values), &Seconds::count);
  return {Seconds{quantile(values, 0.5)}, Seconds{quantile(values, 0.25)},
          Seconds{quantile(values, 0.75)}};
}

}  // namespace overlap::plan
