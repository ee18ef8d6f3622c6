#include "model/curve.hpp"

namespace overlap::model {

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

}  // namespace overlap::model
