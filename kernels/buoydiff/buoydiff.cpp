#include "kernels/buoydiff/buoydiff.hpp"

#include <utility>

#include "kernels/grid.hpp"
#include "kernels/random.hpp"
#include "kernels/seawater/reference.hpp"

namespace overlap::kernels {

Buoydiff::Buoydiff(seawater::Ocean ocean, const DeviceShape& device)
    : Problem({Buffer::of<double>("temperature", Direction::In, ocean.columns, ocean.levels()),
               Buffer::of<double>("salinity", Direction::In, ocean.columns, ocean.levels()),
               Buffer::of<int>("KMT", Direction::In, ocean.columns),
               Buffer::of<double>("DBSFC", Direction::Out, ocean.columns, ocean.levels()),
               Buffer::of<double>("DBLOC", Direction::Out, ocean.columns, ocean.levels())}),
      ocean_(std::move(ocean)),
      device_(device) {}

std::vector<Piece> Buoydiff::split(std::size_t chunks) const {
  return column_pieces({0, ocean_.levels()}, seawater::split_columns(ocean_.columns, chunks));
}

std::size_t Buoydiff::grid(const Launch& launch) const {
  return grid_for(ceil_div(launch.piece.columns.size(), threads), launch.mapped[Temperature],
                  device_);
}

Footprint Buoydiff::footprint(const Launch& launch) const {
  const auto [levels, columns] = launch.piece;
  const Region field = elements<double>(levels, columns);
  return {.reads = {{Temperature, field}, {Salinity, field}, {OceanLevels, elements<int>(columns)}},
          .writes = {{FromSurface, field}, {FromAbove, field}},
          .rounds = waves_of(ceil_div(columns.size(), threads), grid(launch)) *
                    waves_of(levels.size(), levels_ahead)};
}

void Buoydiff::fill(const Arrays& arrays) const {
  ocean_.fill(arrays, Temperature, Salinity);
  const RandomField depth{OceanLevels};  // from land to full depth
  fill_with<int>(arrays, OceanLevels,
                 [&](std::size_t column) { return depth.bits(column) % (ocean_.levels() + 1); });
}

void Buoydiff::reference(const Piece& piece, const Arrays& arrays) const {
  constexpr double gravity = 980.6;
  for (std::size_t level = 0; level < ocean_.levels(); ++level) {
    for (std::size_t column = piece.columns.begin; column < piece.columns.end; ++column) {
      const auto density_of = [&](std::size_t from) {
        return seawater::model_density(arrays.row<double>(Temperature, from)[column],
                                       arrays.row<double>(Salinity, from)[column],
                                       ocean_.pressures[level])
            .value;
      };
      const double local = density_of(level);
      const auto buoyancy_of = [&](std::size_t from) {
        return local == 0 ? 0 : gravity * (1 - density_of(from) / local);
      };
      arrays.row<double>(FromSurface, level)[column] = buoyancy_of(0);
      arrays.row<double>(FromAbove, level)[column] = 0;
      if (level > 0 && std::cmp_less(level, arrays.row<int>(OceanLevels)[column])) {
        arrays.row<double>(FromAbove, level - 1)[column] = buoyancy_of(level - 1);
      }
    }
  }
}

double Buoydiff::tolerance(BufferId /*buffer*/, std::size_t /*column*/) const {
  return 1e-10;  // gravity times the rounding of a ratio near 1
}

}  // namespace overlap::kernels
