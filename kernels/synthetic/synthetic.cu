

#include "kernels/grid.hpp"
#include "kernels/synthetic/synthetic.hpp"
#include "overlap/runtime/throttle.cuh"

namespace overlap::kernels {
namespace {

constexpr unsigned threads = Synthetic::threads;

struct Operand {
  unsigned* words;
  unsigned stride;  // between tiles
  unsigned length;  // of a tile, with its halo
  unsigned period;
};

struct Arguments {
  Operand inputs[Synthetic::max_arrays];
  Operand outputs[Synthetic::max_arrays];
  unsigned input_count;
  unsigned output_count;
  unsigned first_tile;

  unsigned spins;
  unsigned multiplier;   // an argument, or the compiler would leap the generator too
  unsigned tile_stores;  // in bytes
  Throttle throttle;
};

__device__ unsigned sum_over_block(unsigned value) {
  __shared__ unsigned warp_sums[threads / warp_size];
  for (unsigned step = warp_size / 2; step > 0; step /= 2)
    value += __shfl_xor_sync(~0U, value, step);
  __syncthreads();
  if (threadIdx.x % warp_size == 0) warp_sums[threadIdx.x / warp_size] = value;
  __syncthreads();
  unsigned total = 0;
  for (const unsigned sum : warp_sums) total += sum;
  return total;
}

__global__ void __launch_bounds__(threads)
    synthetic_kernel(const __grid_constant__ Arguments args) {
  const unsigned tile = args.first_tile + blockIdx.x;
  const auto part_of = [&](const Operand& array) {
    return array.words + std::size_t{array.period > 0 ? tile % array.period : tile} * array.stride;
  };

  unsigned value = 0;
  for (unsigned input = 0; input < args.input_count; ++input) {
    const unsigned* words = part_of(args.inputs[input]);
    // Past L1, so that every re-read that the footprint declares does cross the bus.
#pragma unroll Synthetic::loads_ahead
    for (unsigned i = threadIdx.x; i < args.inputs[input].length; i += threads) {
      value += __ldcg(&words[i]);
    }
  }
  value = tile + sum_over_block(value) + threadIdx.x;
#pragma unroll 16
  for (unsigned spin = 0; spin < args.spins; ++spin) {
    value = value * args.multiplier + Synthetic::increment;
  }

  wait_to_store(args.throttle, static_cast<float>(args.tile_stores) / threads);
  for (unsigned output = 0; output < args.output_count; ++output) {
    unsigned* words = part_of(args.outputs[output]);
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < args.outputs[output].length; i += threads) {
      words[i] = value + i;
    }
  }
}

}  // namespace

Launcher Synthetic::launcher() const {
  return [this, throttle = Throttle::of_current_device()](
             const Launch& launch, const Arrays& arrays, StreamHandle stream) {
    const Range tiles = launch.piece.columns;
    Arguments args{};

    for (BufferId id = 0; id < buffers().size(); ++id) {
      const auto& [direction, words, halo, period] = recipe_.arrays[id];
      const Operand array{arrays.row<unsigned>(id), static_cast<unsigned>(words),
                          static_cast<unsigned>(words + halo), static_cast<unsigned>(period)};
      if (buffers()[id].is_input()) args.inputs[args.input_count++] = array;
      if (buffers()[id].is_output()) {
        args.outputs[args.output_count++] = array;
        args.tile_stores += sizeof(unsigned) * array.stride;
      }
    }
    args.first_tile = static_cast<unsigned>(tiles.begin);

    args.spins = recipe_.spins;
    args.multiplier = multiplier;
    args.throttle = throttle.at(launch);
    synthetic_kernel<<<tiles.size(), threads, 0, stream>>>(args);
  };
}

}  // namespace overlap::kernels
