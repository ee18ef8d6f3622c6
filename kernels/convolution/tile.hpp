#pragma once

#include <cstddef>

#include "overlap/plan/workload.hpp"

namespace overlap::kernels::convolution {

constexpr int max_filter = 43;
/// A thread computes a run of one row, and a warp a square of such runs.
constexpr int run = 32;
constexpr int step_rows = 32;
constexpr int max_warps = 8;

struct Extent {
  int width;
  int height;
};

/// The outputs that a block computes in one go, and the ring of input rows that it keeps for them.
struct Tile {
  Extent size;
  int ring_rows;
  int ring_pitch;
  bool prefetches;  // the ring also holds the next step's rows

  [[nodiscard]] constexpr int warps() const { return size.width / run; }
  [[nodiscard]] constexpr int count_in(Extent image) const {
    return ceil_div(image.width, size.width) * ceil_div(image.height, size.height);
  }
  [[nodiscard]] constexpr Bytes shared_memory() const {
    return Bytes{sizeof(float)} * ring_rows * ring_pitch;
  }
  /// All that the blocks load for an image, with the borders that neighbours both load.
  [[nodiscard]] Bytes loads(Extent image, Extent filter) const;
};

/// The widest tile whose ring fits in shared memory, at the height that suits its input.
Tile choose_tile(Extent image, Extent filter, bool input_mapped, const DeviceShape& device);

}  // namespace overlap::kernels::convolution
