#include "overlap/analysis/history.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace overlap {

KernelHistory::KernelHistory(const SuiteKernel& kernel, const BenchRecord& bench)
    : kernel_(kernel) {
  for (const ProblemRecord& problem : bench.problems) {
    // A matrix file's size is given in words, and says nothing of the generated ones.
    if (problem.kernel != kernel.name || problem.size.find(' ') != std::string::npos) continue;
    const double work = kernel.work(parse_dimensions(problem.size));
    if (std::ranges::find(points_, work, &Point::work) == points_.end()) {
      points_.push_back({work, problem.kernel_time, problem.size});
    }
  }
  if (points_.empty()) {
    throw InputError(fmt::format("the bench has no run of {} to scale from", kernel.name));
  }
  std::ranges::sort(points_, {}, &Point::work);
}

Seconds KernelHistory::time_at(const Dimensions& size) const {
  const double work = kernel_.work(size);
  const auto in_proportion = [&](const Point& point) { return point.time * (work / point.work); };
  if (points_.size() == 1 || work >= points_.back().work) return in_proportion(points_.back());
  const auto above =
      std::ranges::upper_bound(points_.begin() + 1, points_.end(), work, {}, &Point::work);
  const auto below = above - 1;
  const Seconds on_line = below->time + (above->time - below->time) *
                                            ((work - below->work) / (above->work - below->work));
  return work < below->work ? std::max(on_line, in_proportion(*below)) : on_line;
}

std::string KernelHistory::basis_for(const Dimensions& size) const {
  const double work = kernel_.work(size);
  const bool inside = work >= points_.front().work && work <= points_.back().work;
  return fmt::format("the kernel's time is {} from its runs at {}{}",
                     inside ? "interpolated" : "extrapolated", points_.front().size,
                     points_.size() > 1 ? " to " + points_.back().size : "");
}

}  // namespace overlap
