#include <array>
#include <utility>

#include "overlap/kernels/async_copy.cuh"
#include "overlap/kernels/convolution/convolution.hpp"
#include "overlap/kernels/vector_access.cuh"
#include "overlap/runtime/pacer.cuh"
#include "overlap/runtime/resources.hpp"

namespace overlap {
namespace {

using namespace convolution;

constexpr int warp_size = 32;

struct Arguments {
  const float* input;  // at the band's first row
  const float* weights;
  float* output;  // at the band's first row
  std::size_t input_pitch;
  std::size_t output_pitch;
  Extent band;
  int filter_height;
  Tile tile;
  Pace pace;
};

/// Where column `x` of row `y` lies within its row of the ring. Lanes read the same column of
/// eight rows at once, and this spreads them over the banks. Padding the rows would too, but then
/// asynchronous copies straddle lines of shared memory, and fetch their source more than once.
__device__ int swizzle(int x, int y) { return x ^ ((y & 7) * 4); }

/// A run of outputs, by the two-parallel fast FIR algorithm: with taps g0, g1 and pixels a, b, c,
///
///     g0 a + g1 b = (g0 + g1) b + g0 (a - b)
///     g0 b + g1 c = (g0 + g1) b + g1 (c - b)
///
/// so two outputs take three multiply-adds for two taps, not four.
template <int FilterWidth>
class Sums {
 public:
  __device__ void add_row(const float* pixels, int y, const float* weights) {
    constexpr int tap_pairs = FilterWidth / 2;
    float window[round_up(run + FilterWidth - 1, 4)];
    float weight[weights_per_row(FilterWidth)];
#pragma unroll
    for (int x = 0; x < run + FilterWidth - 1; x += 4) {
      load4(&window[x], pixels + swizzle(x % 32, y) + x / 32 * 32);
    }
#pragma unroll
    for (int i = 0; i < weights_per_row(FilterWidth); i += 4) load4(&weight[i], &weights[i]);

#pragma unroll
    for (int tap = 0; tap < tap_pairs; ++tap) {
#pragma unroll
      for (int pair = 0; pair < pairs; ++pair) {
        // The compiler works each difference out once, for all the taps that use it.
        const float* abc = &window[2 * (pair + tap)];
        even_[pair] += weight[3 * tap] * (abc[0] - abc[1]);
        both_[pair] += weight[3 * tap + 1] * abc[1];
        odd_[pair] += weight[3 * tap + 2] * (abc[2] - abc[1]);
      }
    }
#pragma unroll
    for (int pair = 0; pair < pairs; ++pair) {
      even_[pair] += weight[3 * tap_pairs] * window[2 * (pair + tap_pairs)];
      odd_[pair] += weight[3 * tap_pairs] * window[2 * (pair + tap_pairs) + 1];
    }
  }

  __device__ void store(float* row, int y) const {
#pragma unroll
    for (int pair = 0; pair < pairs; pair += 2) {
      const float four[] = {both_[pair] + even_[pair], both_[pair] + odd_[pair],
                            both_[pair + 1] + even_[pair + 1], both_[pair + 1] + odd_[pair + 1]};
      store4(row + swizzle(2 * pair, y), four);
    }
  }

 private:
  static constexpr int pairs = run / 2;
  float even_[pairs] = {};
  float both_[pairs] = {};
  float odd_[pairs] = {};
};

/// A block marches down its tile in steps of 32 rows, and keeps the input in a ring of rows in
/// shared memory, so it loads no row twice. A lane owns a row, and a warp a run of columns.
///
/// The 32 rows that a step retires carry its results to lanes that lie along a row, for coalesced
/// stores. Each slot is refilled as soon as it is stored: on mapped memory, that keeps both
/// directions of the bus busy at once.
template <int FilterWidth>
__global__ void __launch_bounds__(max_warps* warp_size, 2)
    convolution_kernel(const Arguments args) {
  extern __shared__ __align__(128) float ring[];
  const Pacer pacer{args.pace};
  const Tile tile = args.tile;
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);
  const int warps = static_cast<int>(blockDim.y);
  const auto ring_row = [&](int y) { return ring + y % tile.ring_rows * tile.ring_pitch; };

  constexpr int row_weights = weights_per_row(FilterWidth);
  float* const weights = ring + tile.ring_rows * tile.ring_pitch;
  for (int i = 4 * (warp * warp_size + lane); i < args.filter_height * row_weights;
       i += 4 * warps * warp_size) {
    copy_async(&weights[i], &args.weights[i]);
  }

  const int across = ceil_div(args.band.width, tile.size.width);
  const int tiles = tile.count_in(args.band);
  for (int index = static_cast<int>(blockIdx.x); index < tiles;
       index += static_cast<int>(gridDim.x)) {
    const int left = index % across * tile.size.width;
    const int top = index / across * tile.size.height;
    const int width = min(tile.size.width, args.band.width - left);
    const int height = min(tile.size.height, args.band.height - top);
    const int input_width = width + FilterWidth - 1;
    const int input_height = height + args.filter_height - 1;
    const auto fetch = [&](float* row, int x, int y) {
      copy_async(row + swizzle(x, y), args.input + (top + y) * args.input_pitch + left + x);
    };

    __syncthreads();  // the last tile's results have left the ring
    for (int y = warp; y < min(tile.ring_rows, input_height); y += warps) {
      for (int x = 4 * lane; x < input_width; x += 4 * warp_size) {
        fetch(ring + y * tile.ring_pitch, x, y);
      }
    }

    for (int step = 0; step < height; step += step_rows) {
      await_copies();
      __syncthreads();

      Sums<FilterWidth> sums;
      float* const own = ring_row(step + lane) + warp * run;
      const float* pixels = own;
      for (int down = 0; down < args.filter_height; ++down) {
        sums.add_row(pixels, lane + down, weights + down * row_weights);
        pixels += tile.ring_pitch;
        if (pixels >= weights) pixels = ring + warp * run;
      }
      __syncthreads();
      sums.store(own, lane);
      __syncthreads();

      pacer.wait(index, tiles);
      for (int y = step + warp; y < min(step + step_rows, height); y += warps) {
        float* const row = ring_row(y);
        float* const output = args.output + (top + y) * args.output_pitch + left;
        for (int x = 4 * lane; x < input_width; x += 4 * warp_size) {
          float results[4];
          load4(results, row + swizzle(x, y));
          store4(output + x, results, width - x);
          if (y + tile.ring_rows < input_height) fetch(row, x, y + tile.ring_rows);
        }
      }
    }
  }
}

/// The filter's width is a template argument, so that the window of pixels can live in registers.
template <std::size_t... Radius>
auto kernel_for(int filter_width, std::index_sequence<Radius...> /*all*/) {
  return std::array{convolution_kernel<2 * Radius + 1>...}.at(filter_width / 2);
}

std::vector<float> arrange_for_sums(const std::vector<float>& weights, Extent filter) {
  std::vector<float> arranged;
  for (int y = 0; y < filter.height; ++y) {
    const float* row = &weights[y * filter.width];
    for (int x = 0; x + 1 < filter.width; x += 2) {
      arranged.insert(arranged.end(), {row[x], row[x] + row[x + 1], row[x + 1]});
    }
    arranged.push_back(row[filter.width - 1]);
    arranged.resize((y + 1) * weights_per_row(filter.width));
  }
  return arranged;
}

}  // namespace

Launcher Convolution::launcher() const {
  const auto kernel = kernel_for(filter_.width, std::make_index_sequence<max_filter / 2 + 1>{});
  OVERLAP_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(device_.shared_memory_per_block.count())));
  return [this, kernel, weights = upload(arrange_for_sums(weights_, filter_))](
             const Launch& launch, const Arrays& arrays, StreamHandle stream) {
    const auto [rows, columns] = launch.piece;
    const auto [band, tile, grid] = shape_of(launch);
    const Arguments args{arrays.row<float>(Input, rows.begin),
                         weights.get(),
                         arrays.row<float>(Output, rows.begin),
                         arrays.pitch<float>(Input),
                         arrays.pitch<float>(Output),
                         band,
                         filter_.height,
                         tile,
                         Pace::of(launch, elements<float>(rows, columns).size())};
    const dim3 block(warp_size, tile.warps());
    kernel<<<grid, block, tile.shared_memory(filter_).count(), stream>>>(args);
  };
}

}  // namespace overlap
