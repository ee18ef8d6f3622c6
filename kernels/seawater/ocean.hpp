#pragma once

#include <cstddef>
#include <vector>

#include "overlap/plan/buffer.hpp"

namespace overlap::kernels::seawater {

/// In dbar, at a depth in metres.
double pressure_at(double depth);

/// Cuts at whole blocks of 128 columns if there are enough, and else at whole cache lines.
std::vector<Range> split_columns(std::size_t columns, std::size_t parts);

/// A grid of water columns. Fields lie level by level, as in the Parallel Ocean Program.
struct Ocean {
  std::size_t columns;
  std::vector<double> pressures;  // one a level

  /// Levels run from 5 m to 5500 m, closer together near the surface.
  static Ocean of(std::size_t columns, std::size_t levels);

  [[nodiscard]] std::size_t levels() const { return pressures.size(); }
  [[nodiscard]] std::size_t points() const { return columns * levels(); }

  /// Warm at the top and cold below, with some water cold enough to be clamped.
  void fill(const Arrays& arrays, BufferId temperature, BufferId salinity) const;
};

}  // namespace overlap::kernels::seawater
