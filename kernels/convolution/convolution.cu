#include <array>
#include <bit>
#include <functional>
#include <utility>

#include "kernels/async_copy.cuh"
#include "kernels/convolution/convolution.hpp"
#include "kernels/grid.hpp"
#include "kernels/vector_access.cuh"
#include "overlap/runtime/check.hpp"
#include "overlap/runtime/throttle.cuh"

namespace overlap::kernels {
namespace {

using namespace convolution;

struct Arguments {
  const float* input;  // at the band's first row
  float* output;       // at the band's first row
  std::size_t input_pitch;
  std::size_t output_pitch;
  Extent band;
  int filter_height;
  Tile tile;
  int team_bits;  // 2 to this power of warps move rows together
  Throttle throttle;
};

/// The filter travels as a kernel parameter, in constant memory. Each weight then reaches the
/// multiply-adds in a uniform register, and costs no load and no register of theirs.
template <int FilterWidth>
struct Weights {
  static constexpr int even_taps = FilterWidth / 2 + 1;
  static constexpr int odd_taps = FilterWidth / 2;

  struct alignas(8) Row {
    float even[even_taps];
    float pair[even_taps];  // each even tap plus the odd one before it
    float odd[even_taps];   // the last is unused
  };

  Weights(const std::vector<float>& weights, int height) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < FilterWidth; ++x) {
        const float weight = weights[y * FilterWidth + x];
        (x % 2 == 0 ? rows[y].even : rows[y].odd)[x / 2] = weight;
        rows[y].pair[(x + 1) / 2] += weight;
      }
    }
  }

  Row rows[max_filter] = {};
};

/// Where column `x` of row `y` lies within its row of the ring. Lanes read the same column of
/// eight rows at once, and this spreads them over the banks. Padding the rows would too, but then
/// asynchronous copies straddle lines of shared memory, and fetch their source more than once.
__device__ int swizzle(int x, int y) { return x ^ ((y & 7) * 4); }

/// A run of outputs, by the two-parallel fast FIR algorithm. Filter the even pixels by the even
/// taps (E), the odd pixels by the odd taps (O), and the sums of neighbours by the sums of taps
/// (P). Then
///
///     y[2i] = E[i] + O[i]        y[2i + 1] = P[i] - E[i] - O[i + 1]
///
/// which is three half-length filters where the direct way has four.
template <int FilterWidth>
class Sums {
 public:
  using Taps = Weights<FilterWidth>;

  /// `start` is the swizzled place of the run's first pixel in the ring, in bytes.
  __device__ void add_row(const char* ring, int start, const typename Taps::Row& taps) {
    float window[round_up(run + FilterWidth - 1, 4)];
#pragma unroll
    for (int x = 0; x < run + FilterWidth - 1; x += 4) {
      load4(&window[x], reinterpret_cast<const float*>(ring + (start ^ x % 32 * 4)) + x / 32 * 32);
    }
#pragma unroll
    for (int tap = 0; tap < Taps::even_taps; ++tap) {
#pragma unroll
      for (int i = 0; i < pairs; ++i) {
        const int x = 2 * (i + tap);
        even_[i] += taps.even[tap] * window[x];
        // The compiler works out each sum once, for all the taps that use it.
        pair_[i] += taps.pair[tap] * (window[x] + window[x + 1]);
      }
      if (tap < Taps::odd_taps) {
#pragma unroll
        for (int i = 0; i <= pairs; ++i) odd_[i] += taps.odd[tap] * window[2 * (i + tap) + 1];
      }
    }
  }

  __device__ void store(float* row, int y) const {
#pragma unroll
    for (int i = 0; i < pairs; i += 2) {
      *reinterpret_cast<float4*>(row + swizzle(2 * i, y)) = {
          even_[i] + odd_[i], pair_[i] - even_[i] - odd_[i + 1], even_[i + 1] + odd_[i + 1],
          pair_[i + 1] - even_[i + 1] - odd_[i + 2]};
    }
  }

 private:
  static constexpr int pairs = run / 2;
  float even_[pairs] = {};
  float odd_[pairs + 1] = {};
  float pair_[pairs] = {};
};

/// Moves a tile's rows between global memory and the ring. A team of warps moves its own columns,
/// four rows at a time, in whole cache lines. On the device each warp is a team, which saves a
/// barrier. The host's memory is faster with long runs, so there the block is one.
class Mover {
 public:
  static constexpr int rows = 4;

  __device__ Mover(const Arguments& args, float* ring, int index, int filter_width)
      : args_(args), ring_(ring) {
    const int across = ceil_div(args.band.width, args.tile.size.width);
    const int left = index % across * args.tile.size.width;
    const int top = index / across * args.tile.size.height;
    output_size_ = {min(args.tile.size.width, args.band.width - left),
                    min(args.tile.size.height, args.band.height - top)};
    input_size_ = {output_size_.width + filter_width - 1,
                   output_size_.height + args.filter_height - 1};
    input_ = args.input + (top + row()) * args.input_pitch + left;
    output_ = args.output + (top + row()) * args.output_pitch + left;
  }

  [[nodiscard]] __device__ int height() const { return output_size_.height; }

  /// On average by each warp, in the step that starts at row `y`.
  [[nodiscard]] __device__ unsigned bytes_stored_from(int y) const {
    return output_size_.width * min(step_rows, height() - y) * sizeof(float) / blockDim.y;
  }

  /// Starts loading the tile's rows from `y` into the ring's from `slot`.
  __device__ void fetch(int slot, int y) const {
    if (y + row() >= input_size_.height) return;
    const float* source = input_ + y * args_.input_pitch;
    if (own_column() < input_size_.width) copy_async(at(slot, own_column()), source + own_column());
    // The teams take turns with the border on the right.
    if ((y / rows & ((blockDim.y >> args_.team_bits) - 1)) != team()) return;
    for (int x = args_.tile.size.width + column(); x < input_size_.width; x += team_columns()) {
      copy_async(at(slot, x), source + x);
    }
  }

  __device__ void store(int slot, int y) const {
    if (y + row() >= output_size_.height) return;
    float results[4];
    load4(results, at(slot, own_column()));
    store4(output_ + y * args_.output_pitch + own_column(), results,
           output_size_.width - own_column());
  }

 private:
  [[nodiscard]] __device__ int team_columns() const { return run << args_.team_bits; }
  [[nodiscard]] __device__ unsigned team() const { return threadIdx.y >> args_.team_bits; }
  /// Where this thread's four floats start, if the teams' rows are laid end to end.
  __device__ static int position() {
    return static_cast<int>(threadIdx.y * warp_size + threadIdx.x) * 4;
  }
  [[nodiscard]] __device__ int row() const { return (position() / run >> args_.team_bits) % rows; }
  [[nodiscard]] __device__ int column() const { return position() & (team_columns() - 1); }
  [[nodiscard]] __device__ int own_column() const {
    return static_cast<int>(team()) * team_columns() + column();
  }
  [[nodiscard]] __device__ float* at(int slot, int x) const {
    return ring_ + (slot + row()) * args_.tile.ring_pitch + swizzle(x, slot + row());
  }

  const Arguments& args_;
  float* ring_;
  const float* input_;
  float* output_;
  Extent input_size_;
  Extent output_size_;
};

/// A block marches down its tile in steps of 32 rows, and keeps the input in a ring of rows in
/// shared memory, so it loads no row twice. A lane computes a row, and a warp a run of columns.
///
/// The 32 rows that a step retires carry its results to lanes that lie along a row, for coalesced
/// stores. Each slot is refilled as soon as it is stored: on mapped memory, that keeps both
/// directions of the bus busy at once.
template <int FilterWidth>
__global__ void __launch_bounds__(max_warps* warp_size, 2)
    convolution_kernel(const __grid_constant__ Arguments args,
                       const __grid_constant__ Weights<FilterWidth> weights) {
  extern __shared__ __align__(128) float ring[];

  const Tile tile = args.tile;
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);

  const auto wrapped = [&](int slot) {
    return slot < tile.ring_rows ? slot : slot - tile.ring_rows;
  };

  const int tiles = tile.count_in(args.band);
  for (int index = static_cast<int>(blockIdx.x); index < tiles;
       index += static_cast<int>(gridDim.x)) {
    const Mover mover{args, ring, index, FilterWidth};
    for (int y = 0; y < tile.ring_rows; y += Mover::rows) {
      if (tile.prefetches && y == tile.ring_rows - step_rows) commit_copies();
      mover.fetch(y, y);
    }

    for (int y = 0, oldest = 0; y < mover.height();
         y += step_rows, oldest = wrapped(oldest + step_rows)) {
      await_copies(tile.prefetches);
      __syncthreads();

      Sums<FilterWidth> sums;
      const int own_row = wrapped(oldest + lane);
      for (int down = 0, row = own_row; down < args.filter_height; ++down, row = wrapped(row + 1)) {
        const int start = row * tile.ring_pitch + warp * run + swizzle(0, row);
        sums.add_row(reinterpret_cast<const char*>(ring), 4 * start, weights.rows[down]);
      }
      __syncthreads();  // the warp to the left has read our columns
      sums.store(ring + own_row * tile.ring_pitch + warp * run, own_row);
      if (args.team_bits > 0) {
        __syncthreads();
      } else {
        __syncwarp();
      }

      wait_to_store(args.throttle, static_cast<float>(mover.bytes_stored_from(y)) / warp_size);
#pragma unroll
      for (int i = 0; i < step_rows; i += Mover::rows) {
        mover.store(wrapped(oldest + i), y + i);
        mover.fetch(wrapped(oldest + i), y + i + tile.ring_rows);
      }
    }
  }
}

using Enqueue = std::function<void(const Arguments&, std::size_t grid, StreamHandle)>;

template <int FilterWidth>
Enqueue bind_filter(const std::vector<float>& weights, int height, Bytes most_shared_memory) {
  OVERLAP_CUDA(cudaFuncSetAttribute(convolution_kernel<FilterWidth>,
                                    cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(most_shared_memory.count())));
  return [taps = Weights<FilterWidth>{weights, height}](const Arguments& args, std::size_t grid,
                                                        StreamHandle stream) {
    const dim3 block(warp_size, args.tile.warps());
    convolution_kernel<<<grid, block, args.tile.shared_memory().count(), stream>>>(args, taps);
  };
}

/// The filter's width is a template argument, so that the window of pixels can live in registers.
template <std::size_t... Radius>
auto binder_for(int filter_width, std::index_sequence<Radius...> /*all*/) {
  return std::array{bind_filter<2 * Radius + 1>...}.at(filter_width / 2);
}

}  // namespace

Launcher Convolution::launcher() const {
  const auto bind = binder_for(filter_.width, std::make_index_sequence<max_filter / 2 + 1>{});
  return [this, throttle = Throttle::of_current_device(),
          enqueue = bind(weights_, filter_.height, device_.shared_memory_per_block)](
             const Launch& launch, const Arrays& arrays, StreamHandle stream) {
    const Range rows = launch.piece.rows;
    const auto [band, tile, grid] = shape_of(launch);
    const int team_bits =
        launch.mapped.any() ? std::countr_zero(static_cast<unsigned>(tile.warps())) : 0;
    enqueue({arrays.row<float>(Input, rows.begin), arrays.row<float>(Output, rows.begin),
             arrays.pitch<float>(Input), arrays.pitch<float>(Output), band, filter_.height, tile,
             team_bits, throttle.at(launch)},
            grid, stream);
  };
}

}  // namespace overlap::kernels
