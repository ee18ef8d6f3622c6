#include "kernels/state/state.hpp"

#include <utility>

#include "kernels/grid.hpp"
#include "kernels/seawater/reference.hpp"

namespace overlap::kernels {
namespace {

std::vector<Buffer> describe(const seawater::Ocean& ocean, bool derivatives, State::Cut cut) {
  const std::size_t rows = cut == State::Cut::ByColumns ? ocean.levels() : 1;
  const auto field = [&](const char* name, Direction direction) {
    return Buffer::of<double>(name, direction, ocean.points() / rows, rows);
  };
  std::vector buffers{field("temperature", Direction::In), field("salinity", Direction::In),
                      field("density", Direction::Out)};
  if (derivatives) {
    buffers.push_back(field("drho/dt", Direction::Out));
    buffers.push_back(field("drho/dS", Direction::Out));
  }
  return buffers;
}

}  // namespace

State::State(seawater::Ocean ocean, bool derivatives, const DeviceShape& device, Cut cut)
    : Problem(describe(ocean, derivatives, cut)),
      ocean_(std::move(ocean)),
      derivatives_(derivatives),
      device_(device) {}

std::vector<Piece> State::split(std::size_t chunks) const {
  const std::size_t rows = buffers()[Density].rows;
  const std::size_t columns = ocean_.points() / rows;
  // With several rows, at the places where buoydiff cuts.
  return column_pieces({0, rows}, rows > 1 ? seawater::split_columns(columns, chunks)
                                           : split_at_tiles(columns, chunks, tile_points,
                                                            row_alignment / sizeof(double)));
}

std::size_t State::grid(const Launch& launch) const {
  return grid_for(tiles_in(launch.piece), launch.mapped[Temperature], device_);
}

Footprint State::footprint(const Launch& launch) const {
  Footprint footprint;
  for (BufferId id = 0; id < buffers().size(); ++id) {
    (id < Density ? footprint.reads : footprint.writes)
        .push_back({id, elements<double>(launch.piece.rows, launch.piece.columns)});
  }
  const std::size_t resident =
      device_.multiprocessors * device_.threads_per_multiprocessor / threads;
  footprint.rounds = waves_of(tiles_in(launch.piece), std::min(grid(launch), resident));
  return footprint;
}

void State::fill(const Arrays& arrays) const { ocean_.fill(arrays, Temperature, Salinity); }

void State::reference(const Piece& piece, const Arrays& arrays) const {
  for (std::size_t row = piece.rows.begin; row < piece.rows.end; ++row) {
    for (std::size_t point = piece.columns.begin; point < piece.columns.end; ++point) {
      const auto at = [&](BufferId field) -> double& {
        return arrays.row<double>(field, row)[point];
      };
      const seawater::Density density = seawater::model_density(
          at(Temperature), at(Salinity), ocean_.pressures[row + point / ocean_.columns]);
      at(Density) = density.value / 1000;
      if (!derivatives_) continue;
      at(ByTemperature) = density.by_temperature / 1000;
      at(BySalinity) = density.by_salinity;  // per g/g, in g/cm^3
    }
  }
}

double State::tolerance(BufferId buffer, std::size_t /*column*/) const {
  return buffer == ByTemperature ? 1e-16 : 1e-13;  // the values are near 1e-4 and 1
}

}  // namespace overlap::kernels
