#include "kernels/async_copy.cuh"
#include "kernels/matmul/arguments.hpp"
#include "kernels/vector_access.cuh"
#include "overlap/runtime/check.hpp"

namespace overlap::kernels {
namespace {

using matmul::Arguments;

/// Each thread keeps a block of outputs in registers (Volkov, 2010). Its rows and columns come in
/// fours, a warp's width apart, so that every load from shared memory is 16 bytes and
/// conflict-free.
template <const Matmul::Tile& Tile, int ThreadRows, int Resident>
struct Shape {
  static constexpr int rows = Tile.rows;
  static constexpr int columns = Tile.columns;
  static constexpr int depth = Tile.depth;
  static constexpr int a_pitch = Tile.a_pitch();
  static constexpr int stage_floats = Tile.stage_floats();
  static constexpr int thread_rows = ThreadRows;
  static constexpr int thread_columns = 8;
  static constexpr int lanes_down = 4;
  static constexpr int lanes_across = 8;  // so a warp stores whole cache lines of C
  static constexpr int threads = rows * columns / (thread_rows * thread_columns);
  static constexpr int resident = Resident;
};

using DeviceShaped = Shape<Matmul::device_tile, 8, Matmul::device_tiles_per_multiprocessor>;
using MappedShaped = Shape<Matmul::mapped_tile, 16, 1>;
using ShallowMappedShaped = Shape<Matmul::shallow_mapped_tile, 16, 1>;

/// Brings one step's slices of A and B into a stage of shared memory. B goes straight there. A
/// passes through registers to be transposed, so its two halves straddle a step's arithmetic.
///
/// Rows and columns past the edge feed only outputs that are not stored, so they are left as they
/// are. Depth past the end must be zero.
template <class S>
class Loader {
 public:
  __device__ Loader(const Arguments& args, int top, int left)
      : b_(args.b + b_k() * args.b_pitch + left + b_column()),
        b_pitch_(args.b_pitch),
        rows_left_(args.rows - top - a_row()),
        has_column_(left + b_column() < args.columns),
        depth_(args.depth) {
#pragma unroll
    for (int i = 0; i < a_loads; ++i) {
      a_[i] = args.a + (top + a_row() + i * a_stride) * args.a_pitch + a_k();
    }
  }

  __device__ void start(int k, float* stage) {
    if (k + S::depth <= depth_) {
      start_slices<false>(k, stage);
    } else if (k < depth_) {
      start_slices<true>(k, stage);
    }
  }

  __device__ void finish(float* stage) const {
#pragma unroll
    for (int i = 0; i < a_loads; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        stage[(a_k() + j) * S::a_pitch + a_row() + i * a_stride] = held_[i][j];
      }
    }
    await_copies();
    __syncthreads();
  }

 private:
  static constexpr int a_stride = S::threads / (S::depth / 4);
  static constexpr int a_loads = S::rows / a_stride;
  static constexpr int b_stride = S::threads / (S::columns / 4);

  __device__ static int a_row() { return static_cast<int>(threadIdx.x / (S::depth / 4)); }
  __device__ static int a_k() { return static_cast<int>(threadIdx.x % (S::depth / 4) * 4); }
  __device__ static int b_k() { return static_cast<int>(threadIdx.x / (S::columns / 4)); }
  __device__ static int b_column() { return static_cast<int>(threadIdx.x % (S::columns / 4) * 4); }

  template <bool Ragged>
  __device__ void start_slices(int k, float* stage) {
#pragma unroll
    for (int i = 0; i < a_loads; ++i) {
      if (i * a_stride < rows_left_)
        load4(held_[i], a_[i] + k);  // a row's padding covers the ragged end
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        if (Ragged && k + a_k() + j >= depth_) held_[i][j] = 0;
      }
    }
    float* const b_stage = stage + S::depth * S::a_pitch + b_k() * S::columns + b_column();
#pragma unroll
    for (int row = 0; row < S::depth; row += b_stride) {
      if (Ragged && k + b_k() + row >= depth_) {
        *reinterpret_cast<float4*>(b_stage + row * S::columns) = {};
      } else if (has_column_) {
        copy_async(b_stage + row * S::columns, b_ + (k + row) * b_pitch_);
      }
    }
  }

  const float* a_[a_loads];
  const float* b_;
  float held_[a_loads][4] = {};
  std::size_t b_pitch_;
  int rows_left_;
  bool has_column_;
  int depth_;
};

template <class S>
__global__ void __launch_bounds__(S::threads, S::resident) matmul_kernel(const Arguments args) {
  extern __shared__ __align__(128) float stages[];
  const int across = ceil_div(args.columns, int{S::columns});
  const int top = static_cast<int>(blockIdx.x) / across * S::rows;
  const int left = static_cast<int>(blockIdx.x) % across * S::columns;

  constexpr int warp_columns = S::lanes_across * S::thread_columns;
  constexpr int warps_across = S::columns / warp_columns;
  const int warp = static_cast<int>(threadIdx.x / 32);
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int row = warp / warps_across * S::lanes_down * S::thread_rows + lane / S::lanes_across * 4;
  const int column = warp % warps_across * warp_columns + lane % S::lanes_across * 4;

  // Two stages in shared memory and two sets of operands in registers: each load is issued a whole
  // step, or a whole outer product, before its use.
  float sums[S::thread_rows][S::thread_columns] = {};
  float a[2][S::thread_rows];
  float b[2][S::thread_columns];
  const auto load_operands = [&](const float* stage, int k) {
#pragma unroll
    for (int i = 0; i < S::thread_rows; i += 4) {
      load4(&a[k % 2][i], stage + k * S::a_pitch + row + i * S::lanes_down);
    }
#pragma unroll
    for (int j = 0; j < S::thread_columns; j += 4) {
      load4(&b[k % 2][j],
            stage + S::depth * S::a_pitch + k * S::columns + column + j * S::lanes_across);
    }
  };

  Loader<S> loader{args, top, left};
  int stage = 0;
  loader.start(0, stages);
  loader.finish(stages);
  load_operands(stages, 0);
  for (int step = 0; step < args.depth; step += S::depth) {
    const int next = S::stage_floats - stage;
    loader.start(step + S::depth, stages + next);
#pragma unroll
    for (int k = 0; k < S::depth; ++k) {
      if (k == S::depth - 1) {
        loader.finish(stages + next);
        stage = next;
      }
      load_operands(stages + stage, (k + 1) % S::depth);
#pragma unroll
      for (int i = 0; i < S::thread_rows; ++i) {
#pragma unroll
        for (int turn = 0; turn < S::thread_columns; ++turn) {
          // Back and forth, so that each multiply-add shares an operand with the one before.
          const int j = i % 2 == 0 ? turn : S::thread_columns - 1 - turn;
          sums[i][j] += a[k % 2][i] * b[k % 2][j];
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < S::thread_rows; ++i) {
    const int y = top + row + i / 4 * 4 * S::lanes_down + i % 4;
    if (y >= args.rows) break;
#pragma unroll
    for (int j = 0; j < S::thread_columns; j += 4) {
      const int x = left + column + j * S::lanes_across;
      store4(args.c + y * args.c_pitch + x, &sums[i][j], args.columns - x);
    }
  }
}

struct Variant {
  void (*kernel)(Arguments);
  int threads;
};

Variant variant_for(Matmul::Tile tile) {
  if (tile == Matmul::device_tile) return {matmul_kernel<DeviceShaped>, DeviceShaped::threads};
  if (tile == Matmul::mapped_tile) return {matmul_kernel<MappedShaped>, MappedShaped::threads};
  return {matmul_kernel<ShallowMappedShaped>, ShallowMappedShaped::threads};
}

}  // namespace

Launcher Matmul::launcher() const {
  if (arithmetic_ == Arithmetic::Tensor) return tensor_launcher();
  const Tile largest = tile_for({.mapped = BufferSet{}.set()});
  OVERLAP_CUDA(cudaFuncSetAttribute(variant_for(largest).kernel,
                                    cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(largest.shared_memory().count())));
  return [this](const Launch& launch, const Arrays& arrays, StreamHandle stream) {
    const Arguments args = Arguments::of(launch.piece, arrays, size_.depth);
    const Tile tile = tile_for(launch);
    const auto [kernel, threads] = variant_for(tile);
    kernel<<<tile.count_in(launch.piece), threads, tile.shared_memory().count(), stream>>>(args);
  };
}

}  // namespace overlap::kernels
