#include "kernels/buoydiff/buoydiff.hpp"
#include "kernels/seawater/water.hpp"
#include "overlap/runtime/throttle.cuh"
#include "runtime/resources.hpp"

namespace overlap::kernels {
namespace {

struct Arguments {
  const double* temperature;
  const double* salinity;
  const int* ocean_levels;  // one a column
  const double* pressure;   // one a level
  double* from_surface;
  double* from_above;
  std::size_t pitch;
  int levels;
  Range columns;
  Throttle throttle;
};

/// g (1 - moved / local), with one division for the three that it spells.
__device__ double buoyancy(seawater::Fraction moved, seawater::Fraction local) {
  constexpr double gravity = 980.6;
  const double scale = moved.denominator * local.numerator;
  return scale == 0 ? 0 : gravity * (scale - moved.numerator * local.denominator) / scale;
}

/// Walks down one column with the surface water and the water above in registers, so that every
/// input is read once.
template <bool Paced>
__device__ void walk_column(const Arguments& args, std::size_t column) {
  constexpr int ahead = Buoydiff::levels_ahead;
  const auto at = [&](int level) { return level * args.pitch + column; };
  double temperature[ahead] = {};
  double salinity[ahead] = {};
  const auto prefetch = [&](int slot, int level) {
    if (level >= args.levels) return;
    temperature[slot] = args.temperature[at(level)];
    salinity[slot] = args.salinity[at(level)];
  };
#pragma unroll
  for (int slot = 0; slot < ahead; ++slot) prefetch(slot, 1 + slot);

  const int ocean_levels = args.ocean_levels[column];
  const seawater::Water surface{args.temperature[column], args.salinity[column]};
  seawater::Water above = surface;
  const auto pace_levels = [&](int levels) {
    if constexpr (Paced) wait_to_store(args.throttle, levels * 2 * sizeof(double));
  };
  pace_levels(1);
  args.from_surface[column] = 0;
  args.from_above[at(args.levels - 1)] = 0;

  for (int first = 1; first < args.levels; first += ahead) {
    pace_levels(min(ahead, args.levels - first));
#pragma unroll
    for (int slot = 0; slot < ahead; ++slot) {
      const int level = first + slot;
      if (level >= args.levels) break;
      const seawater::Water here{temperature[slot], salinity[slot]};
      prefetch(slot, level + ahead);

      const double pressure = args.pressure[level];
      const seawater::Fraction local = here.density(pressure);

      args.from_surface[at(level)] = buoyancy(surface.density(pressure), local);
      args.from_above[at(level - 1)] =
          level < ocean_levels ? buoyancy(above.density(pressure), local) : 0;
      above = here;
    }
  }
}

/// Pacing costs registers that the unpaced kernel needs to fill the GPU, so it is a separate one.
template <bool Paced>
__global__ void __launch_bounds__(Buoydiff::threads) buoydiff_kernel(const Arguments args) {
  for (std::size_t column = args.columns.begin + blockIdx.x * Buoydiff::threads + threadIdx.x;
       column < args.columns.end; column += gridDim.x * Buoydiff::threads) {
    walk_column<Paced>(args, column);
  }
}

}  // namespace

Launcher Buoydiff::launcher() const {
  return [this, pressures = runtime::upload(ocean_.pressures),
          throttle = Throttle::of_current_device()](const Launch& launch, const Arrays& arrays,
                                                    StreamHandle stream) {
    const auto [levels, columns] = launch.piece;
    const Arguments args{arrays.row<double>(Temperature),
                         arrays.row<double>(Salinity),
                         arrays.row<int>(OceanLevels),
                         pressures.get(),
                         arrays.row<double>(FromSurface),
                         arrays.row<double>(FromAbove),
                         arrays.pitch<double>(Temperature),
                         static_cast<int>(levels.size()),
                         columns,
                         throttle.at(launch)};
    const auto kernel = launch.paced() ? buoydiff_kernel<true> : buoydiff_kernel<false>;
    kernel<<<grid(launch), threads, 0, stream>>>(args);
  };
}

}  // namespace overlap::kernels
