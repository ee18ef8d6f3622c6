#include "kernels/seawater/water.hpp"
#include "kernels/state/state.hpp"
#include "overlap/runtime/throttle.cuh"
#include "runtime/resources.hpp"

namespace overlap::kernels {
namespace {

struct Arguments {
  const double* temperature;
  const double* salinity;
  const double* pressure;  // one a level
  double* density;
  double* by_temperature;
  double* by_salinity;
  unsigned level_points;
  Range points;  // of each row
  unsigned row_tiles;
  unsigned tiles;
  std::size_t pitch;
  Throttle throttle;
};

template <bool Derivatives>
__device__ void evaluate(const Arguments& args, std::size_t point, const seawater::Water& water,
                         double pressure) {
  const auto [numerator, denominator] = water.density(pressure);
  const double reciprocal = 1 / denominator;
  const double density = numerator * reciprocal;
  args.density[point] = 1e-3 * density;  // in g/cm^3
  if constexpr (Derivatives) {
    const auto quotient_rule = [&](seawater::Fraction slope) {
      return (slope.numerator - density * slope.denominator) * reciprocal;
    };
    args.by_temperature[point] = 1e-3 * quotient_rule(water.by_temperature(pressure));
    // Per g/g rather than per psu, which cancels the change to g/cm^3.
    args.by_salinity[point] = quotient_rule(water.by_salinity(pressure));
  }
}

template <bool Derivatives>
__global__ void __launch_bounds__(State::threads) state_kernel(const Arguments args) {
  constexpr unsigned count = State::points_per_thread;

  for (unsigned index = blockIdx.x; index < args.tiles; index += gridDim.x) {
    const unsigned row = index / args.row_tiles;
    const std::size_t first = args.points.begin + index % args.row_tiles * State::tile_points;
    const auto size = static_cast<unsigned>(min(State::tile_points, args.points.end - first));
    const std::size_t tile = row * args.pitch + first;
    double temperature[count];
    double salinity[count];
#pragma unroll
    for (unsigned i = 0; i < count; ++i) {
      const unsigned offset = i * State::threads + threadIdx.x;
      temperature[i] = offset < size ? args.temperature[tile + offset] : 0;
      salinity[i] = offset < size ? args.salinity[tile + offset] : 0;
    }

    // Few tiles cross into another level, so few points pay for a division.
    const std::size_t level = row + first / args.level_points;
    const auto into_level = static_cast<unsigned>(first % args.level_points);
    double pressure = args.pressure[level];
    wait_to_store(args.throttle, static_cast<float>(size * sizeof(double) * (Derivatives ? 3 : 1)) /
                                     State::threads);
#pragma unroll
    for (unsigned i = 0; i < count; ++i) {
      const unsigned offset = i * State::threads + threadIdx.x;
      if (offset >= size) break;
      if (into_level + offset >= args.level_points) {
        pressure = args.pressure[level + (into_level + offset) / args.level_points];
      }
      evaluate<Derivatives>(args, tile + offset, {temperature[i], salinity[i]}, pressure);
    }
  }
}

}  // namespace

Launcher State::launcher() const {
  return [this, pressures = runtime::upload(ocean_.pressures),
          throttle = Throttle::of_current_device()](const Launch& launch, const Arrays& arrays,
                                                    StreamHandle stream) {
    const auto [rows, points] = launch.piece;

    const Arguments args{arrays.row<double>(Temperature),
                         arrays.row<double>(Salinity),
                         pressures.get(),
                         arrays.row<double>(Density),
                         derivatives_ ? arrays.row<double>(ByTemperature) : nullptr,
                         derivatives_ ? arrays.row<double>(BySalinity) : nullptr,
                         static_cast<unsigned>(ocean_.columns),
                         points,
                         static_cast<unsigned>(ceil_div(points.size(), tile_points)),
                         static_cast<unsigned>(tiles_in(launch.piece)),
                         arrays.pitch<double>(Temperature),
                         throttle.at(launch)};
    const auto kernel = derivatives_ ? state_kernel<true> : state_kernel<false>;
    kernel<<<grid(launch), threads, 0, stream>>>(args);
  };
}

}  // namespace overlap::kernels
