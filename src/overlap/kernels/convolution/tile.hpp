#pragma once

#include <cstddef>

#include "overlap/plan/workload.hpp"

namespace overlap::convolution {

constexpr int max_filter = 43;
/// A thread computes a run of one row, and a warp a square of such runs.
constexpr int run = 32;
constexpr int step_rows = 32;
constexpr int max_warps = 8;

struct Extent {
  int width;
  int height;
};

/// The values that stand for one row of the filter on the device: three for each pair of taps, and
/// one for the last tap, padded to whole float4s.
constexpr int weights_per_row(int filter_width) { return round_up(filter_width / 2 * 3 + 1, 4); }

/// The outputs that a block computes in one go, and the ring of input rows that it keeps for them.
struct Tile {
  Extent size;
  int ring_rows;
  int ring_pitch;

  [[nodiscard]] constexpr int warps() const { return size.width / run; }
  [[nodiscard]] constexpr int count_in(Extent image) const {
    return ceil_div(image.width, size.width) * ceil_div(image.height, size.height);
  }
  [[nodiscard]] Bytes shared_memory(Extent filter) const;
  /// All that the blocks load for an image, with the borders that neighbours both load.
  [[nodiscard]] Bytes loads(Extent image, Extent filter) const;
};

/// The widest tile whose ring fits. On device memory it is one step tall, for many blocks. On
/// mapped memory it is as tall as leaves enough blocks to fill the bus, for few re-reads.
Tile choose_tile(Extent image, Extent filter, bool input_mapped, const DeviceShape& device);

}  // namespace overlap::convolution
