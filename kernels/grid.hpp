#pragma once

#include <algorithm>
#include <cstddef>

#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

constexpr int warp_size = 32;

/// The grid for a kernel whose blocks stride over `tiles`. On device memory each tile gets a block.
///
/// One block a multiprocessor is enough to fill the bus. More would all load before any of them
/// stored, which leaves each direction idle in turn.
inline std::size_t grid_for(std::size_t tiles, bool loads_mapped, const DeviceShape& device) {
  return loads_mapped ? std::min(tiles, device.multiprocessors) : tiles;
}

/// How many tiles each resident block works through.
inline double waves_of(std::size_t tiles, std::size_t resident) {
  return std::max(1.0, static_cast<double>(tiles) / static_cast<double>(resident));
}

/// One piece for each range of columns.
inline std::vector<Piece> column_pieces(Range rows, const std::vector<Range>& columns) {
  std::vector<Piece> pieces;
  pieces.reserve(columns.size());
  for (const Range range : columns) pieces.push_back({rows, range});
  return pieces;
}

/// Cuts at whole tiles if that gives enough parts, and otherwise as coarsely as does.
inline std::vector<Range> split_at_tiles(std::size_t count, std::size_t parts, std::size_t tile,
                                         std::size_t finest) {
  while (tile > finest && ceil_div(count, tile) < parts) tile /= 2;
  return split_evenly(count, parts, tile);
}

}  // namespace overlap::kernels
