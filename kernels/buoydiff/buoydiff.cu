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

/// To an ulp, for a normal number. Unlike a division, it has no branch.
__device__ double reciprocal(double x) {
  double guess = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = 1 - x * guess;
  return guess + guess * (error + error * error);
}

/// g (1 - moved / local), with one division for the three that it spells.
__device__ double buoyancy(seawater::Fraction moved, seawater::Fraction local) {
  constexpr double gravity = 980.6;
  const double scale = moved.denominator * local.numerator;
  const double value = gravity * (scale - moved.numerator * local.denominator) * reciprocal(scale);
  return scale == 0 ? 0 : value;
}

/// The inputs of a few levels of one column.
struct Batch {
  double temperature[Buoydiff::levels_ahead];
  double salinity[Buoydiff::levels_ahead];
  double pressure[Buoydiff::levels_ahead];
};

__device__ Batch load_batch(const Arguments& args, int first, std::size_t column) {
  Batch batch{};
  std::size_t at = first * args.pitch + column;
#pragma unroll
  for (int i = 0; i < Buoydiff::levels_ahead; ++i, at += args.pitch) {
    if (first + i >= args.levels) continue;
    batch.temperature[i] = args.temperature[at];
    batch.salinity[i] = args.salinity[at];
    batch.pressure[i] = args.pressure[first + i];
  }
  return batch;
}

/// Walks down one column with the surface water and the water above in registers, so that every
/// input is read once.
///
/// The loads share a scoreboard, so a warp that waits for one waits for all that it has issued.
/// It therefore issues a whole batch just after each wait, and none while it computes.
template <bool Paced>
__device__ void walk_column(const Arguments& args, std::size_t column) {
  constexpr int ahead = Buoydiff::levels_ahead;
  Batch next = load_batch(args, 1, column);
  const int ocean_levels = args.ocean_levels[column];
  const seawater::Water surface{args.temperature[column], args.salinity[column]};
  seawater::Water above = surface;
  const auto pace_levels = [&](int levels) {
    if constexpr (Paced) wait_to_store(args.throttle, levels * 2 * sizeof(double));
  };
  pace_levels(1);
  args.from_surface[column] = 0;
  args.from_above[(args.levels - 1) * args.pitch + column] = 0;

  std::size_t at = column;
  for (int first = 1; first < args.levels; first += ahead) {
    const Batch batch = next;
    next = load_batch(args, first + ahead, column);
    pace_levels(min(ahead, args.levels - first));
#pragma unroll
    for (int i = 0; i < ahead; ++i) {
      if (first + i >= args.levels) break;
      const seawater::Water here{batch.temperature[i], batch.salinity[i]};
      const seawater::Fraction local = here.density(batch.pressure[i]);
      const double from_above = buoyancy(above.density(batch.pressure[i]), local);
      args.from_above[at] = first + i < ocean_levels ? from_above : 0;
      at += args.pitch;
      args.from_surface[at] = buoyancy(surface.density(batch.pressure[i]), local);
      above = here;
    }
  }
}

/// Pacing costs registers that the unpaced kernel needs to fill the GPU, so it is a separate one.
template <bool Paced>
__global__ void __launch_bounds__(Buoydiff::threads, Paced ? 1 : 4)
    buoydiff_kernel(const Arguments args) {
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
