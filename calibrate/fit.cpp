#include "calibrate/fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "model/timeline.hpp"
#include "plan/parallel.hpp"

namespace overlap::calibrate {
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
    plan::parallel_for(static_cast<std::size_t>(x.size()), [&](std::size_t column) {
      const auto i = static_cast<Index>(column);
      slopes.col(i) = (residuals(x + step * VectorXd::Unit(x.size(), i)) - r) / step;
      if (x[i] == 0 && slopes.col(i).dot(r) > 0) slopes.col(i).setZero();  // held at its bound
    });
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
    if (r.squaredNorm() > 0.9995 * before) break;
  }
  return x;
}

/// Its square grows like the error's up to a few percent and linearly past that, so that a trial
/// which the model cannot explain does not bend the costs of all the others.
double tempered(double error) { return error / std::sqrt(std::hypot(1.0, error / 0.04)); }

/// Sets something in a profile from a number that is of the order of one.
using Parameter = std::function<void(model::Profile&, double)>;

model::Overheads& costs_of(model::Profile& profile, plan::Submission submission) {
  return submission == plan::Submission::Graph ? profile.graph : profile.streams;
}

bool is_call(const model::OverheadField& field) { return field.name.starts_with("enqueue_"); }

template <class Predicate>
std::vector<Parameter> overheads_where(plan::Submission submission, Predicate wanted) {
  std::vector<Parameter> parameters;
  for (const model::OverheadField& field : model::overhead_fields) {
    if (!wanted(field)) continue;
    parameters.emplace_back([=](model::Profile& profile, double x) {
      costs_of(profile, submission).*field.member = Seconds{x * microsecond};
    });
  }
  return parameters;
}

/// Each starts from about what it is on PCIe 5.
std::vector<Parameter> mapped_constants() {
  return {[](model::Profile& profile, double x) {
            profile.high_occupancy_lockstep = std::min(1.0, 0.7 * x);
          },
          [](model::Profile& profile, double x) {
            profile.low_occupancy_lockstep = std::min(1.0, 0.7 * x);
          },
          [](model::Profile& profile, double x) {
            profile.paths[model::Path::MappedRead].queueing = Seconds{100 * x * microsecond};
          }};
}

/// Fits the parameters so that `predicted_over_measured(profile, trial)` is near one for every
/// trial.
template <class Ratio>
model::Profile fit(const model::Profile& given, std::span<const Parameter> parameters,
                   std::span<const TimedPipeline> trials, const Ratio& predicted_over_measured) {
  // Some costs hide behind others in nearly every trial. A slight pull keeps noise from setting
  // them.
  constexpr double pull = 0.005;
  const auto count = static_cast<Index>(parameters.size());
  const auto profile_at = [&](const VectorXd& x) {
    model::Profile profile = given;
    for (Index i = 0; i < count; ++i) parameters[static_cast<std::size_t>(i)](profile, x[i]);
    return profile;
  };
  const auto residuals = [&](const VectorXd& x) -> VectorXd {
    model::Profile profile = profile_at(x);
    VectorXd errors(count + std::ssize(trials));
    errors.head(count) = pull * (x.array() - 1);
    std::ranges::transform(trials, errors.begin() + count, [&](const TimedPipeline& trial) {
      return tempered(std::log(predicted_over_measured(profile, trial)));
    });
    return errors;
  };
  return profile_at(minimise(VectorXd::Ones(count), residuals));
}

double total_ratio(const model::Profile& profile, const TimedPipeline& trial) {
  return model::simulate(profile, trial.outline).total / trial.total;
}

Seconds enqueue_time(const model::Profile& profile, const TimedPipeline& trial) {
  return model::simulate(profile, trial.outline).usage.host;
}

/// An error in the host's time counts for as much of the total as it is.
double host_ratio(const model::Profile& profile, const TimedPipeline& trial) {
  return 1 + (enqueue_time(profile, trial) - trial.enqueue) / trial.total;
}

/// Sets what the host's calls cost to a multiple of `calls`, but for those that are zero there.
void set_calls(model::Profile& profile, const model::Overheads& calls, double factor = 1) {
  for (const model::OverheadField& field : model::overhead_fields) {
    const Seconds cost = calls.*field.member;
    if (is_call(field) && cost > Seconds{}) profile.streams.*field.member = cost * factor;
  }
}

/// For each kind of call, the median over the trials that timed it.
model::Overheads timed_calls(std::span<const TimedPipeline> trials) {
  model::Overheads costs;
  for (const auto& [name, member, optional] : model::overhead_fields) {
    std::vector<Seconds> times;
    for (const TimedPipeline& trial : trials) {
      if (trial.calls.*member > Seconds{}) times.push_back(trial.calls.*member);
    }
    if (!times.empty()) costs.*member = plan::Spread::of(times).median;
  }
  return costs;
}

model::Profile fit_host(model::Profile profile, std::span<const TimedPipeline> trials) {
  const model::Overheads timed = timed_calls(trials);
  std::vector<Parameter> parameters =
      overheads_where(plan::Submission::Streams, [&](const model::OverheadField& field) {
        return is_call(field) && timed.*field.member == Seconds{};
      });
  // Reading the clock between calls slows them a little.
  parameters.emplace_back([&](model::Profile& fitted, double x) { set_calls(fitted, timed, x); });
  // Until the device's costs are fitted, this tells when a stream is idle.
  profile.streams = {.setup_h2d = profile.paths[model::Path::H2D].fit.gap};
  return fit(profile, parameters, trials, host_ratio);
}

/// With the host as fast as it was in each trial, so that its drift does not pass for the device's
/// costs.
model::Profile fit_device(const model::Profile& profile, std::vector<TimedPipeline> trials) {
  for (TimedPipeline& trial : trials) {
    model::Profile then = profile;
    set_calls(then, profile.streams, trial.enqueue / enqueue_time(profile, trial));
    trial.calls = then.streams;
  }
  std::vector<Parameter> parameters =
      overheads_where(plan::Submission::Streams, std::not_fn(is_call));
  std::ranges::copy(mapped_constants(), std::back_inserter(parameters));
  return fit(profile, parameters, trials, [](model::Profile& tried, const TimedPipeline& trial) {
    set_calls(tried, trial.calls);
    return total_ratio(tried, trial);
  });
}

}  // namespace

model::LinearFit fit_line(std::span<const model::SweepPoint> sweep) {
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

model::Profile fit_overheads(model::Profile profile, std::span<const TimedPipeline> trials,
                             plan::Submission submission) {
  std::vector<TimedPipeline> own;
  std::ranges::copy_if(trials, std::back_inserter(own), [&](const TimedPipeline& trial) {
    return trial.outline.submission == submission;
  });
  // A graph starts before its call returns, so only its total tells of the host's costs.
  if (submission == plan::Submission::Graph) {
    const auto all = [](const model::OverheadField& /*field*/) { return true; };
    return fit(profile, overheads_where(submission, all), own, total_ratio);
  }
  return fit_device(fit_host(std::move(profile), own), own);
}

model::Margins fit_trial_errors(const model::Profile& profile,
                                std::span<const TimedPipeline> trials) {
  std::vector<double> errors;
  for (const TimedPipeline& trial : trials) {
    if (trial.outline.submission != plan::Submission::Streams) continue;
    errors.push_back(-std::log(total_ratio(profile, trial)));
  }
  // The trials were timed along with the bus. A later run also meets its drift.
  std::vector<double> wander;
  for (const model::Path path :
       {model::Path::H2D, model::Path::D2H, model::Path::MappedRead, model::Path::MappedWrite}) {
    for (const model::SweepPoint& point : profile.paths[path].sweep) {
      wander.push_back((point.time.upper - point.time.lower) / point.time.median);
    }
  }
  const double drift = wander.empty() ? 0 : plan::quantile(wander, 0.5);
  // The trials are chosen to be awkward, so what holds 88% of them holds about 90% of other runs.
  constexpr double tail = 0.06;
  return {std::exp(-std::hypot(std::min(0.0, plan::quantile(errors, tail)), drift)),
          std::exp(std::hypot(std::max(0.0, plan::quantile(errors, 1 - tail)), drift))};
}

}  // namespace overlap::calibrate
