#include "kernels/matmul/matmul.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "kernels/grid.hpp"
#include "kernels/random.hpp"

namespace overlap::kernels {

Matmul::Matmul(Size size, const DeviceShape& device, Arithmetic arithmetic)
    : Problem({Buffer::of<float>("A", Direction::In, size.depth, size.rows),
               Buffer::of<float>("B", Direction::In, size.columns, size.depth),
               Buffer::of<float>("C", Direction::Out, size.columns, size.rows)}),
      size_(size),
      device_(device),
      arithmetic_(arithmetic) {}

std::vector<Piece> Matmul::split(std::size_t chunks) const {
  // B's panels are pitched copies, which lose speed once their rows are under 2 KB or so, and
  // lose more beside D2H copies. Tensor cores multiply a band of A by this many columns in the time
  // that it takes to arrive, so an earlier start would gain them nothing.
  constexpr std::size_t full_rate_columns = 512;
  constexpr std::size_t hidden_columns = 4096;
  constexpr std::size_t least_panels = 4;
  const Tile tile = tile_for({});
  const std::size_t b_count =
      std::min((chunks + 1) / 2, arithmetic_ == Arithmetic::Tensor
                                     ? ceil_div(size_.columns, hidden_columns)
                                     : std::max(least_panels, size_.columns / full_rate_columns));
  const std::vector<Range> b_panels =
      split_evenly(size_.columns, b_count, static_cast<std::size_t>(tile.columns));
  const std::vector<Range> a_panels =
      split_at_tiles(size_.rows, chunks + 1 - b_panels.size(), tile.rows, 1);

  std::vector<Piece> pieces{{a_panels[0], b_panels[0]}};
  for (std::size_t a = 1, b = 1; a < a_panels.size() || b < b_panels.size();) {
    // Keep the finished corner near the shape of C, which gives the most work for the bytes sent.
    // A goes last, so that the last band is whole rows.
    const bool b_next =
        b < b_panels.size() &&
        (a == a_panels.size() || (2 * b + 1) * a_panels.size() <= (2 * a + 1) * b_panels.size());
    pieces.push_back(b_next ? Piece{{0, a_panels[a - 1].end}, b_panels[b]}
                            : Piece{a_panels[a], {0, b_panels[b - 1].end}});
    ++(b_next ? b : a);
  }
  return pieces;
}

Matmul::Tile Matmul::tile_for(const Launch& launch) const {
  if (arithmetic_ == Arithmetic::Tensor) return tensor_tile;
  if (!launch.mapped[A] && !launch.mapped[B]) return device_tile;
  return mapped_tile.shared_memory() <= device_.shared_memory_per_block ? mapped_tile
                                                                        : shallow_mapped_tile;
}

Footprint Matmul::footprint(const Launch& launch) const {
  const auto [rows, columns] = launch.piece;
  const Tile tile = tile_for(launch);
  const Region a = elements<float>(rows, {0, size_.depth});
  const Region b = elements<float>({0, size_.depth}, columns);
  // Mapped loads go on all through the work, so they leave no part of it exposed.
  const bool loads_mapped = launch.mapped[A] || launch.mapped[B];
  const std::size_t resident =
      device_.multiprocessors * (tile == device_tile ? device_tiles_per_multiprocessor : 1);
  const double rounds = loads_mapped ? 0 : waves_of(tile.count_in(launch.piece), resident);
  return {
      .reads = {{A, a, {.aligned = a.size() * ceil_div<std::size_t>(columns.size(), tile.columns)}},
                {B, b, {.aligned = b.size() * ceil_div<std::size_t>(rows.size(), tile.rows)}}},
      .writes = {{C, elements<float>(rows, columns)}},
      .rounds = rounds};
}

void Matmul::fill(const Arrays& arrays) const {
  fill_uniform(arrays, A, -1, 1);
  fill_uniform(arrays, B, -1, 1);
}

void Matmul::reference(const Piece& piece, const Arrays& arrays) const {
  // In blocks whose sums stay in the CPU's first cache.
  constexpr std::size_t height = 16;
  constexpr std::size_t width = 128;
  for (std::size_t left = piece.columns.begin; left < piece.columns.end; left += width) {
    const std::size_t columns = std::min(width, piece.columns.end - left);
    for (std::size_t top = piece.rows.begin; top < piece.rows.end; top += height) {
      const std::size_t rows = std::min(height, piece.rows.end - top);
      std::array<std::array<double, width>, height> sums{};
      std::array<double, width> b{};
      for (std::size_t k = 0; k < size_.depth; ++k) {
        std::copy_n(arrays.row<float>(B, k) + left, columns, b.begin());
        for (std::size_t i = 0; i < rows; ++i) {
          const double a = arrays.row<float>(A, top + i)[k];
          for (std::size_t j = 0; j < width; ++j) sums[i][j] += a * b[j];
        }
      }
      for (std::size_t i = 0; i < rows; ++i) {
        std::copy_n(sums[i].begin(), columns, arrays.row<float>(C, top + i) + left);
      }
    }
  }
}

double Matmul::tolerance(BufferId /*buffer*/, std::size_t /*column*/) const {
  // Sums grow with the root of the depth, and so does the count of roundings that do not cancel.
  // At a depth of 4096, TF32 errs by about ten times this.
  return 4 * std::numeric_limits<float>::epsilon() * static_cast<double>(size_.depth);
}

}  // namespace overlap::kernels
