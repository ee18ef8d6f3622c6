#include "model/rescale.hpp"

namespace overlap::model {
namespace {

struct RateScaler {
  plan::BusDirection direction;
  double factor;

  [[nodiscard]] bool is_h2d() const { return direction == plan::BusDirection::H2D; }

  void operator()(PerPath<PathProfile>& paths, const Figure& /*figure*/) const {
    for (const Path path : path_names.values()) {
      if (direction_of(path) != direction || crosses_cpu(path)) continue;
      PathProfile& scaled = paths[path];
      scaled.fit.rate = scaled.fit.rate * factor;
      scaled.queueing /= factor;
      for (Rate& rate : scaled.beside.values) rate = rate * factor;
      for (SweepPoint& point : scaled.sweep) {
        point.time.median = scaled.fit.latency + (point.time.median - scaled.fit.latency) / factor;
      }
    }
  }

  void operator()(PacedPoint& point, const Figure& figure) const {
    (*this)(point.achieved, figure);
    if (!is_h2d()) point.offered = point.offered * factor;
  }

  void operator()(double& number, const Figure& figure) const {
    if (is_h2d() && figure.follows == Figure::Follows::H2DRate) number *= factor;
  }

  void operator()(Seconds& time, const Figure& figure) const {
    if (!is_h2d() && figure.follows == Figure::Follows::D2HTime) time /= factor;
  }

  template <class Point>
  void operator()(std::vector<Point>& points, const Figure& figure) const {
    for (Point& point : points) (*this)(point, figure);
  }

  template <class Other>
  void operator()(Other& other, const Figure& /*figure*/) const {
    if constexpr (requires { other.h2d; }) {
      Rate& rate = is_h2d() ? other.h2d : other.d2h;
      rate = rate * factor;
    }
  }
};

}  // namespace

void scale_rates(Profile& profile, plan::BusDirection direction, double factor) {
  for_each_figure(profile, RateScaler{direction, factor});
}

void scale_latency(Profile& profile, double factor) {
  for (const OverheadField& field : overhead_fields) {
    profile.streams.*field.member *= factor;
    profile.graph.*field.member *= factor;
  }
  for (PathProfile& path : profile.paths.values) {
    for (SweepPoint& point : path.sweep) point.time.median += path.fit.latency * (factor - 1);
    path.fit.latency *= factor;
    path.fit.gap *= factor;
  }
}

}  // namespace overlap::model
