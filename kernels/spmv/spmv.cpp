#include "kernels/spmv/spmv.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/grid.hpp"
#include "kernels/random.hpp"

namespace overlap::kernels {

Spmv::Spmv(spmv::Source source, const DeviceShape& device)
    : Spmv(spmv::make_tiles(source.offsets), std::move(source), device) {}

Spmv::Spmv(std::vector<spmv::Tile> tiles, spmv::Source&& source, const DeviceShape& device)
    : Problem({Buffer::of<float>("x", Direction::In, source.columns),
               Buffer::of<spmv::Tile>("tiles", Direction::In, tiles.size()),
               Buffer::of<int>("offsets", Direction::In, source.offsets.size()),
               Buffer::of<int>("indices", Direction::In, source.offsets.back()),
               Buffer::of<float>("values", Direction::In, source.offsets.back()),
               Buffer::of<float>("y", Direction::Out, source.rows())}),
      source_(std::move(source)),
      tiles_(std::move(tiles)),
      device_(device) {}

std::vector<Piece> Spmv::split(std::size_t chunks) const {
  // A row costs its entries and one more, so that runs of empty rows are shared out too.
  const auto cost_before = [](const spmv::Tile& tile) {
    return static_cast<std::size_t>(tile.begin) + tile.first_row;
  };
  const std::size_t total = source_.offsets.back() + source_.rows();
  std::vector<Piece> pieces;
  Piece open;
  for (std::size_t index = 1; index < tiles_.size() && pieces.size() + 1 < chunks; ++index) {
    const spmv::Tile& tile = tiles_[index];
    const bool starts_row = tile.first_row != tiles_[index - 1].first_row;
    if (!starts_row || cost_before(tile) * chunks < total * (pieces.size() + 1)) continue;
    const auto row = static_cast<std::size_t>(tile.first_row);
    pieces.push_back({{open.rows.end, row}, {open.columns.end, index}});
    open = pieces.back();
  }
  pieces.push_back({{open.rows.end, source_.rows()}, {open.columns.end, tiles_.size()}});
  return pieces;
}

Spmv::XCache Spmv::x_cache(const Piece& piece) const {
  constexpr Bytes tile_memory = 12_KiB;
  const std::size_t room =
      (device_.shared_memory_per_block.count() - tile_memory.count()) / sizeof(float);
  // Each cluster loads x again, so clusters are as large as can be, and there are only as many
  // as it takes to keep the bus busy.
  const std::size_t cluster = device_.blocks_per_cluster;
  const std::size_t slice = std::clamp<std::size_t>(
      std::bit_ceil(ceil_div(source_.columns, cluster)), spmv::line_entries, std::bit_floor(room));
  constexpr std::size_t blocks_to_fill_bus = 64;
  const std::size_t blocks =
      std::min({blocks_to_fill_bus, device_.multiprocessors, piece.columns.size()});
  return {std::countr_zero(slice), cluster, round_up(blocks, cluster)};
}

Footprint Spmv::footprint(const Launch& launch) const {
  const auto [rows, tiles] = launch.piece;
  const Range entries{static_cast<std::size_t>(source_.offsets[rows.begin]),
                      static_cast<std::size_t>(source_.offsets[rows.end])};

  // Columns past the cache are taken to get their share of the entries.
  const XCache cache = x_cache(launch.piece);
  const std::size_t cached = std::min(source_.columns, cache.cluster << cache.slice_bits);
  const Traffic x_traffic{.aligned = Bytes{sizeof(float)} * cached * (cache.grid / cache.cluster),
                          .gathers = entries.size() * (source_.columns - cached) / source_.columns};

  // A tile starts within a line of each of these.
  const std::size_t mapped_by_tile = std::ranges::count_if(
      std::array{Tiles, Offsets, Indices, Values}, [&](BufferId id) { return launch.mapped[id]; });

  const auto in_short_runs = [](BufferId id, Region region) {
    return Access{id, region, {.misaligned = region.size()}};
  };
  return {.reads = {{X, buffers()[X].whole(), x_traffic},
                    in_short_runs(Tiles, elements<spmv::Tile>(tiles)),
                    in_short_runs(Offsets, elements<int>({rows.begin, rows.end + 1})),
                    {Indices, elements<int>(entries)},
                    {Values, elements<float>(entries)}},
          .writes = {in_short_runs(Y, elements<float>(rows))},
          .rounds = launch.mapped[X] ? waves_of(tiles.size(), cache.grid) : 0,
          .round_trips = launch.mapped[X] ? 3U : 2U,  // x, a tile, and its entries
          .short_loads = tiles.size() * mapped_by_tile};
}

void Spmv::fill(const Arrays& arrays) const {
  fill_uniform(arrays, X, -1, 1);
  std::ranges::copy(tiles_, arrays.row<spmv::Tile>(Tiles));
  std::ranges::copy(source_.offsets, arrays.row<int>(Offsets));
  const std::vector<Piece> pieces = split(ceil_div<std::size_t>(tiles_.size(), 64));
  plan::parallel_for(pieces.size(), [&](std::size_t piece) {
    for (std::size_t row = pieces[piece].rows.begin; row < pieces[piece].rows.end; ++row) {
      const int begin = source_.offsets[row];
      const auto length = static_cast<std::size_t>(source_.offsets[row + 1] - begin);
      source_.write_row(row, {arrays.row<int>(Indices) + begin, length},
                        {arrays.row<float>(Values) + begin, length});
    }
  });
}

void Spmv::reference(const Piece& piece, const Arrays& arrays) const {
  const int* offsets = arrays.row<int>(Offsets);
  const int* indices = arrays.row<int>(Indices);
  const float* values = arrays.row<float>(Values);
  const float* x = arrays.row<float>(X);
  constexpr double poisoned = std::numeric_limits<double>::quiet_NaN();
  for (std::size_t row = piece.rows.begin; row < piece.rows.end; ++row) {
    // The host checker's poison reads as -1, and must give a wrong result rather than a fault.
    double sum = offsets[row] < 0 || offsets[row + 1] < 0 ? poisoned : 0;
    for (int i = std::max(offsets[row], 0); i < offsets[row + 1]; ++i) {
      sum += indices[i] < 0 ? poisoned : static_cast<double>(values[i]) * x[indices[i]];
    }
    arrays.row<float>(Y)[row] = static_cast<float>(sum);
  }
}

double Spmv::tolerance(BufferId /*buffer*/, std::size_t column) const {
  // No value of x exceeds 1. The second term allows for products that underflow.
  const double length = source_.offsets[column + 1] - source_.offsets[column];
  return 16 * std::numeric_limits<float>::epsilon() * source_.magnitude(column) +
         length * std::numeric_limits<float>::denorm_min();
}

}  // namespace overlap::kernels
