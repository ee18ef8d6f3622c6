#pragma once

#include <span>
#include <vector>

namespace overlap::kernels::spmv {

constexpr int tile_entries = 2048;
constexpr int tile_rows = 255;
/// The entries in a cache line. A tile's loads start on a line, and its room counts from there.
constexpr int line_entries = 32;

/// A block's work: some whole rows, or one part of a row too long for a tile.
struct alignas(16) Tile {
  int first_row;
  int rows;
  int begin;  // its entries
  int end;
};

/// Packs rows into tiles, in order, so that tiles are about equal whatever the rows are like.
std::vector<Tile> make_tiles(std::span<const int> offsets);

}  // namespace overlap::kernels::spmv
