#include "overlap/kernels/state/state.hpp"

#include <utility>

#include "overlap/kernels/grid.hpp"
#include "overlap/kernels/seawater/reference.hpp"

namespace overlap {
namespace {

std::vector<Buffer> describe(std::size_t points, bool derivatives) {
  std::vector buffers{Buffer::of<double>("temperature", Direction::In, points),
                      Buffer::of<double>("salinity", Direction::In, points),
                      Buffer::of<double>("density", Direction::Out, points)};
  if (derivatives) {
    buffers.push_back(Buffer::of<double>("drho/dt", Direction::Out, points));
    buffers.push_back(Buffer::of<double>("drho/dS", Direction::Out, points));
  }
  return buffers;
}

}  // namespace

State::State(seawater::Ocean ocean, bool derivatives, const DeviceShape& device)
    : Problem(describe(ocean.points(), derivatives)),
      ocean_(std::move(ocean)),
      derivatives_(derivatives),
      device_(device) {}

std::vector<Piece> State::split(std::size_t chunks) const {
  return column_pieces(
      {0, 1}, split_at_tiles(ocean_.points(), chunks, tile_points, row_alignment / sizeof(double)));
}

std::size_t State::grid(const Launch& launch) const {
  return grid_for(launch, ceil_div(launch.piece.columns.size(), tile_points),
                  launch.mapped[Temperature], device_);
}

Footprint State::footprint(const Launch& launch) const {
  Footprint footprint;
  for (BufferId id = 0; id < buffers().size(); ++id) {
    (id < Density ? footprint.reads : footprint.writes)
        .push_back({id, elements<double>(launch.piece.columns)});
  }
  const std::size_t resident =
      device_.multiprocessors * device_.threads_per_multiprocessor / threads;
  footprint.rounds = rounds_of(ceil_div(launch.piece.columns.size(), tile_points),
                               std::min(grid(launch), resident));
  return footprint;
}

void State::fill(const Arrays& arrays) const { ocean_.fill(arrays, Temperature, Salinity); }

void State::reference(const Piece& piece, const Arrays& arrays) const {
  for (std::size_t point = piece.columns.begin; point < piece.columns.end; ++point) {
    const seawater::Density density = seawater::model_density(
        arrays.row<double>(Temperature)[point], arrays.row<double>(Salinity)[point],
        ocean_.pressures[point / ocean_.columns]);
    arrays.row<double>(Density)[point] = density.value / 1000;
    if (!derivatives_) continue;
    arrays.row<double>(ByTemperature)[point] = density.by_temperature / 1000;
    arrays.row<double>(BySalinity)[point] = density.by_salinity;  // per g/g, in g/cm^3
  }
}

double State::tolerance(BufferId buffer, std::size_t /*column*/) const {
  return buffer == ByTemperature ? 1e-16 : 1e-13;  // the values are near 1e-4 and 1
}

}  // namespace overlap
