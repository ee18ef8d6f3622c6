#include "overlap/calibrate/fit.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "overlap/model/timeline.hpp"

namespace overlap {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double microsecond = 1e-6;

/// The x that makes |A x - b| least, with `damping` times |x| counted too.
VectorXd least_squares(const MatrixXd& a, const VectorXd& b, double damping) {
  MatrixXd normal = a.transpose().lazyProduct(a);
  normal.diagonal().array() += damping;
  return normal.ldlt().solve(a.transpose().lazyProduct(b));
}

/// Levenberg-Marquardt, for parameters that cannot be negative. The model is only piecewise
/// smooth, so its slopes are taken over a step of useful size.
template <class Residuals>
VectorXd minimise(VectorXd x, const Residuals& residuals) {
  constexpr double step = 0.1;
  constexpr int most_iterations = 20;
  VectorXd r = residuals(x);
  double damping = 1e-2;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    MatrixXd slopes(r.size(), x.size());
    for (Index i = 0; i < x.size(); ++i) {
      slopes.col(i) = (residuals(x + step * VectorXd::Unit(x.size(), i)) - r) / step;
      if (x[i] == 0 && slopes.col(i).dot(r) > 0) slopes.col(i).setZero();  // held at its bound
    }
    const double before = r.squaredNorm();
    while (damping < 1e3) {
      const VectorXd tried = (x - least_squares(slopes, r, damping)).cwiseMax(0);
      const VectorXd tried_r = residuals(tried);
      if (tried_r.squaredNorm() < before) {
        x = tried;
        r = tried_r;
        damping /= 4;
        break;
      }
      damping *= 4;
    }
    if (r.squaredNorm() > 0.998 * before) break;
  }
  return x;
}

/// Its square grows like the error's up to a few percent and linearly past that, so that a trial
/// which the model cannot explain does not bend the costs of all the others.
double tempered(double error) { return error / std::sqrt(std::hypot(1.0, error / 0.04)); }

}  // namespace

LinearFit fit_line(std::span<const SweepPoint> sweep) {
  MatrixXd terms(static_cast<Index>(sweep.size()), 3);
  for (Index row = 0; row < terms.rows(); ++row) {
    const auto& [size, transfers, time] = sweep[static_cast<std::size_t>(row)];
    terms.row(row) << 1, size.real(), static_cast<double>(transfers - 1);
    terms.row(row) /= time.median.count();
  }
  // The columns differ by many powers of ten, which the normal equations would square.
  const VectorXd scales = terms.colwise().norm().cwiseMax(1e-300).cwiseInverse().transpose();
  const VectorXd ones = VectorXd::Ones(terms.rows());
  const VectorXd x =
      scales.cwiseProduct(least_squares(terms * scales.asDiagonal(), ones, 1e-12)).cwiseMax(1e-18);
  return {Seconds{std::max(x[0], 1e-9)}, Rate{1 / x[1]}, Seconds{x[2]},
          (terms.lazyProduct(x) - ones).norm() / std::sqrt(static_cast<double>(terms.rows()))};
}

Profile fit_overheads(Profile profile, std::span<const Trial> trials, Submission submission) {
  Overheads& costs = submission == Submission::Graph ? profile.graph : profile.streams;
  constexpr auto count = static_cast<Index>(overhead_fields.size());
  const auto apply = [&](const VectorXd& x) {
    if (submission == Submission::Streams) profile.crowd_lockstep = std::min(1.0, x[count] / 2);
    for (Index i = 0; i < count; ++i) {
      costs.*overhead_fields[static_cast<std::size_t>(i)].member = Seconds{x[i] * microsecond};
    }
  };
  const auto residuals = [&](const VectorXd& x) -> VectorXd {
    apply(x);
    std::vector<double> errors;
    for (const Trial& trial : trials) {
      if (trial.outline.submission != submission) continue;
      const Timeline timeline = simulate(profile, trial.outline);
      errors.push_back(tempered(std::log(timeline.total / trial.total)));
      // The host's time tells its costs from the device's. A graph starts before its call returns.
      if (submission == Submission::Streams) {
        errors.push_back(tempered((timeline.usage.host - trial.enqueue) / trial.total));
      }
    }
    return Eigen::Map<const VectorXd>(errors.data(), static_cast<Index>(errors.size()));
  };
  apply(minimise(VectorXd::Ones(count + 1), residuals));
  return profile;
}

Margins fit_margins(const Profile& profile, std::span<const Trial> trials) {
  std::vector<double> errors;
  for (const Trial& trial : trials) {
    if (trial.outline.submission != Submission::Streams) continue;
    errors.push_back(std::log(trial.total / simulate(profile, trial.outline).total));
  }
  // The trials were timed along with the bus. A later run also meets the bus in another mood.
  std::vector<double> wander;
  for (const Path path : {Path::CopyIn, Path::CopyOut, Path::MappedRead, Path::MappedWrite}) {
    for (const SweepPoint& point : profile.paths[path].sweep) {
      wander.push_back((point.time.upper - point.time.lower) / point.time.median);
    }
  }
  const double drift = wander.empty() ? 0 : quantile(wander, 0.5);
  return {std::exp(-std::hypot(std::min(0.0, quantile(errors, 0.05)), drift)),
          std::exp(std::hypot(std::max(0.0, quantile(errors, 0.95)), drift))};
}

}  // namespace overlap
