#pragma once

#include <span>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap {

/// Decides where buffers lie on the device. Each has room for all of itself, unless that would
/// pass the budget. Then each flat buffer that splits has a few slots, for chunks to take in turn.
class Slots {
 public:
  /// One each to fill, to compute on and to empty, and one to absorb jitter.
  static constexpr std::size_t count = 4;

  Slots(const Workload& workload, std::span<const Launch> launches, Bytes budget);

  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] bool holds(BufferId id) const { return strides_[id] > 0; }
  [[nodiscard]] const std::vector<Bytes>& device_sizes() const { return sizes_; }
  /// For `Launch::shifts`.
  [[nodiscard]] std::vector<std::ptrdiff_t> shifts(std::size_t chunk,
                                                   const Footprint& footprint) const;

 private:
  std::vector<Bytes> sizes_;
  std::vector<std::size_t> strides_;
  bool any_ = false;
};

}  // namespace overlap
