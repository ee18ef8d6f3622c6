// FP32 products on tensor cores, from operands split into parts (Ootomo and Yokota, 2022).
//
// A float is exactly the sum of three BF16, which have its exponent's range, so nothing is scaled.
// Of the nine products of parts, the three smallest are below FP32's rounding and are left out.
// One warpgroup splits B into a ring in shared memory. Two more split A in their registers and
// multiply, so that one keeps the tensor cores busy while the other splits and adds.

#include "kernels/matmul/arguments.hpp"
#include "kernels/matmul/hopper.cuh"
#include "kernels/vector_access.cuh"
#include "overlap/runtime/check.hpp"

namespace overlap::kernels {
namespace {

using hopper::warpgroup_size;
using matmul::Arguments;

constexpr int tile_rows = Matmul::tensor_tile.rows;
constexpr int tile_columns = Matmul::tensor_tile.columns;
constexpr int step_depth = Matmul::tensor_tile.depth;
constexpr int slices = step_depth / 16;  // of the depth that one instruction takes
constexpr int consumers = tile_rows / 64;
constexpr int threads = (1 + consumers) * warpgroup_size;
constexpr int stages = 4;
static_assert(tile_columns == 128 && slices == 2, "each warp of the producer takes half a slice");

enum Part : std::uint8_t { High, Middle, Low };
constexpr int parts = 3;

struct Ring {
  hopper::SharedOperand b[stages][slices][parts];
  hopper::Mbarrier filled[stages];
  hopper::Mbarrier emptied[stages];
};

/// Rounding errors grow with the length of a chain of additions. So a thread moves its sums here
/// every so many steps and starts anew, which gains what cuBLAS does where it splits the depth.
using Totals = float4[16][consumers * warpgroup_size];
constexpr int steps_per_chain = 16;

struct Shared {
  Ring ring;
  Totals totals;
};

/// Rounds two values to a pair of BF16, and leaves in each what that missed, which is exact.
__device__ unsigned take_part(float& first, float& second) {
  unsigned pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  first -= __uint_as_float(pair << 16U);
  second -= __uint_as_float(pair & 0xffff0000U);
  return pair;
}

// The order of a sum's terms is free, and so is that of the columns. Both are chosen so that every
// access is of 16 bytes, with no transposing between threads:
// - What the tensor cores take for depth 8 h + 2 q + e of a slice is depth 4 q + 2 h + e.
// - What they take for column 32 j + 8 i + 2 q + e is column 32 i + 16 e + 4 q + j.

/// A thread's 8 depths of 4 columns of B, for one step.
struct ValuesOfB {
  float at[8][4];
};

/// Columns past the edge feed only outputs that are not stored. Depth past the end must be zero.
__device__ ValuesOfB load_b(const float* b, std::size_t pitch, int depth_left) {
  ValuesOfB values{};
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int k = i / 2 * 4 + i % 2;
    if (k < depth_left) load4(values.at[i], b + k * pitch);
  }
  return values;
}

__device__ void produce(const Arguments& args, int left, Ring& ring) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int slice = static_cast<int>(threadIdx.x / 64);
  const int half = static_cast<int>(threadIdx.x / 32 % 2);
  const int first = 16 * slice + 2 * half;
  const int place = lane / 8 * 8 + lane % 4 * 2 + lane / 4 % 2;
  const int column = left + 4 * lane < args.columns ? left + 4 * lane : left;

  const float* b = args.b + first * args.b_pitch + column;
  ValuesOfB next = load_b(b, args.b_pitch, args.depth - first);
#pragma unroll 2
  for (int step = 0; step * step_depth < args.depth; ++step) {
    ValuesOfB values = next;
    b += step_depth * args.b_pitch;
    next = load_b(b, args.b_pitch, args.depth - first - (step + 1) * step_depth);

    const int stage = step % stages;
    ring.emptied[stage].wait(step / stages - 1);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const auto take = [&](int i) { return take_part(values.at[i][j], values.at[i + 1][j]); };
#pragma unroll
      for (hopper::SharedOperand& part : ring.b[stage][slice]) {
        part[half][32 * j + place] = {take(0), take(2), take(4), take(6)};
      }
    }
    hopper::fence_async_proxy();
    ring.filled[stage].arrive();
  }
}

/// A thread's 4 depths of 2 rows of A, for each slice of one step.
struct ValuesOfA {
  float at[slices][2][4];
};

__device__ ValuesOfA load_a(const float* const (&rows)[2], int k, int depth) {
  ValuesOfA values{};
#pragma unroll
  for (int slice = 0; slice < slices; ++slice) {
    if (k + 16 * slice >= depth) break;
#pragma unroll
    for (int i = 0; i < 2; ++i) load4(values.at[slice][i], rows[i] + k + 16 * slice);
  }
  return values;
}

/// A row's padding covers the last load, but may hold anything.
__device__ void clear_padding(ValuesOfA& values, int depth_left) {
#pragma unroll
  for (int slice = 0; slice < slices; ++slice) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (16 * slice + k >= depth_left) values.at[slice][0][k] = values.at[slice][1][k] = 0;
    }
  }
}

/// Neighbouring rows swap halves first, so that each store fills whole cache lines of a mapped C.
__device__ void store_c(const Arguments& args, int row, int left, const hopper::Accumulator& sums) {
  const int odd = row % 2;
  const int column = left + 16 * odd + 4 * static_cast<int>(threadIdx.x % 4);
#pragma unroll
  for (int lower = 0; lower < 2; ++lower) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float pair[2][4];
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const float* const halves = &sums[16 * j + 4 * i + 2 * lower];
        const float swapped = __shfl_xor_sync(~0U, odd ? halves[0] : halves[1], 4);
        pair[0][j] = odd ? swapped : halves[0];
        pair[1][j] = odd ? halves[1] : swapped;
      }
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const int y = row - odd + 8 * lower + e;
        const int x = column + 32 * i;
        if (y < args.rows) store4(args.c + y * args.c_pitch + x, pair[e], args.columns - x);
      }
    }
  }
}

__device__ void consume(const Arguments& args, int top, int left, Ring& ring, Totals& totals) {
  const int thread = static_cast<int>(threadIdx.x) - warpgroup_size;
  const int row = top + thread / 32 * 16 + thread % 32 / 4;
  const int first = thread % 4 * 4;
  const float* const rows[] = {args.a + min(row, args.rows - 1) * args.a_pitch,
                               args.a + min(row + 8, args.rows - 1) * args.a_pitch};

  hopper::Accumulator sums{};
  hopper::Accumulator batch{};
  // Tensor cores round toward zero, an error that would grow with the depth. So they sum only a
  // step's worth, and the ordinary cores, which round to nearest, add that to the rest.
  const auto add_batch = [&] {
    hopper::wgmma_wait(batch);
#pragma unroll
    for (int i = 0; i < 64; ++i) sums[i] += batch[i];
  };
  const auto add_totals = [&] {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      float total[4];
      load4(total, &totals[i][thread].x);
#pragma unroll
      for (int j = 0; j < 4; ++j) sums[4 * i + j] += total[j];
    }
  };
  const auto start_chain = [&] {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      totals[i][thread] = {sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]};
    }
#pragma unroll
    for (float& sum : sums) sum = 0;
  };

  ValuesOfA values = load_a(rows, first, args.depth);
  start_chain();
  for (int step = 0; step * step_depth < args.depth; ++step) {
    const int k = step * step_depth;
    if (k + step_depth > args.depth) clear_padding(values, args.depth - k - first);
    hopper::RegisterOperand a[slices][parts];
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) {
#pragma unroll
      for (hopper::RegisterOperand& part : a[slice]) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          float* const pair = &values.at[slice][i % 2][i / 2 * 2];
          part[i] = take_part(pair[0], pair[1]);
        }
      }
    }
    values = load_a(rows, k + step_depth + first, args.depth);

    const int stage = step % stages;
    const auto multiply = [&](Part of_a, Part of_b, bool add) {
#pragma unroll
      for (int slice = 0; slice < slices; ++slice) {
        hopper::wgmma(batch, a[slice][of_a], ring.b[stage][slice][of_b], add || slice > 0);
      }
    };
    ring.filled[stage].wait(step / stages);
    hopper::wgmma_fence();
    multiply(Low, High, false);
    multiply(High, Low, true);
    multiply(Middle, Middle, true);
    multiply(Middle, High, true);
    multiply(High, Middle, true);
    add_batch();
    // Summed with these, the small products would lose their last bits.
    hopper::wgmma_fence();
    multiply(High, High, false);
    add_batch();
    ring.emptied[stage].arrive();
    if ((step + 1) % steps_per_chain == 0) {
      add_totals();
      start_chain();
    }
  }
  add_totals();
  store_c(args, row, left, sums);
}

__global__ void __launch_bounds__(threads, 1) tensor_kernel(const Arguments args) {
  extern __shared__ Shared shared[];
  Ring& ring = shared->ring;
  if (threadIdx.x < stages) {
    ring.filled[threadIdx.x].init(warpgroup_size);
    ring.emptied[threadIdx.x].init(consumers * warpgroup_size);
  }
  __syncthreads();

  const int across = ceil_div(args.columns, int{tile_columns});
  const int top = static_cast<int>(blockIdx.x) / across * tile_rows;
  const int left = static_cast<int>(blockIdx.x) % across * tile_columns;
  if (threadIdx.x < warpgroup_size) {
    hopper::release_registers<104>();
    produce(args, left, ring);
  } else {
    hopper::acquire_registers<200>();
    consume(args, top, left, ring, shared->totals);
  }
}

}  // namespace

Launcher Matmul::tensor_launcher() const {
  int device = 0;
  int major = 0;
  int minor = 0;
  OVERLAP_CUDA(cudaGetDevice(&device));
  OVERLAP_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  OVERLAP_CUDA(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device));
  require_tensor_cores(10 * major + minor);
  OVERLAP_CUDA(cudaFuncSetAttribute(tensor_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    sizeof(Shared)));
  return [this](const Launch& launch, const Arrays& arrays, StreamHandle stream) {
    tensor_kernel<<<tensor_tile.count_in(launch.piece), threads, sizeof(Shared), stream>>>(
        Arguments::of(launch.piece, arrays, size_.depth));
  };
}

}  // namespace overlap::kernels
