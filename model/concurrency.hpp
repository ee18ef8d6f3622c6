#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "overlap/plan/units.hpp"

namespace overlap::model {

/// Something that launches take in the order that they started, for as long as any is left.
class Capacity {
 public:
  Capacity() = default;
  explicit Capacity(double amount) : left_(std::max(0.0, amount)) {}

  /// How much of `wanted` there is, from 0 to 1.
  [[nodiscard]] double covers(double wanted) const { return wanted > left_ ? left_ / wanted : 1; }
  void take(double amount) { left_ = std::max(0.0, left_ - amount); }

 private:
  double left_ = 1;
};

struct TimedLaunch {
  std::size_t stream = 0;
  Seconds alone{};
  double work = 1;  // in any unit
};

/// The share of the GPU that each launch fills, given the time that they took concurrently on their
/// streams. A unit of work is taken to need the same of the GPU in each.
std::vector<double> infer_shares(std::span<const TimedLaunch> launches, Seconds together);

}  // namespace overlap::model
