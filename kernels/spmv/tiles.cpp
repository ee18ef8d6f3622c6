#include "kernels/spmv/tiles.hpp"

#include <algorithm>

namespace overlap::kernels::spmv {

std::vector<Tile> make_tiles(std::span<const int> offsets) {
  const int rows = static_cast<int>(offsets.size()) - 1;
  std::vector<Tile> tiles;
  for (int row = 0; row < rows;) {
    const int origin = offsets[row] / line_entries * line_entries;
    int end = row;
    while (end < rows && end - row < tile_rows && offsets[end + 1] - origin <= tile_entries) ++end;
    if (end > row) {
      tiles.push_back({row, end - row, offsets[row], offsets[end]});
      row = end;
      continue;
    }
    for (int part = origin; part < offsets[row + 1]; part += tile_entries) {
      tiles.push_back(
          {row, 1, std::max(part, offsets[row]), std::min(part + tile_entries, offsets[row + 1])});
    }
    ++row;
  }
  return tiles;
}

}  // namespace overlap::kernels::spmv
