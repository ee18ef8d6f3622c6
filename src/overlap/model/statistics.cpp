#include "overlap/model/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace overlap {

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

void Curve::add(double x, double y) {
  const std::pair point{x, y};
  points_.insert(std::ranges::upper_bound(points_, point), point);
}

double Curve::at(double x) const {
  if (points_.empty()) return 1;
  const auto above = std::ranges::upper_bound(points_, x, {}, &std::pair<double, double>::first);
  if (above == points_.begin()) return above->second;
  const auto below = std::prev(above);
  if (above == points_.end()) return below->second;
  return std::lerp(below->second, above->second,
                   (x - below->first) / (above->first - below->first));
}

}  // namespace overlap
