#include <cooperative_groups.h>

#include "kernels/grid.hpp"
#include "kernels/spmv/spmv.hpp"
#include "runtime/resources.hpp"

namespace overlap::kernels {
namespace {

using namespace spmv;

constexpr int threads = 256;
constexpr unsigned all_lanes = 0xffffffff;
static_assert(tile_rows < threads, "a thread loads one row offset");

struct Arguments {
  const Tile* tiles;
  const int* offsets;
  const int* indices;
  const float* values;
  const float* x;
  float* y;
  float* partial_sums;  // one a tile, for rows that span tiles
  unsigned* arrivals;   // one a tile, zero between launches
  int first_tile;
  int end_tile;
  int x_size;
};

/// Sums over each aligned group of `lanes` lanes, a power of two.
__device__ float sum_lanes(float value, int lanes = warp_size) {
  for (int step = lanes / 2; step > 0; step /= 2) value += __shfl_xor_sync(all_lanes, value, step);
  return value;
}

__device__ float sum_strided(const float* values, int begin, int end, int stride) {
  float sum = 0;
  for (int i = begin; i < end; i += stride) sum += values[i];
  return sum;
}

/// Gives each row as many lanes as the tile can spare. A row far longer than its neighbours would
/// hold those few lanes up, so its whole warp sums it instead.
__device__ void sum_rows(const float* products, const int* bounds, int rows, float* sums) {
  const int thread = static_cast<int>(threadIdx.x);
  const int lanes = min(warp_size, 1 << (31 - __clz(threads / rows)));
  const int row = thread / lanes;
  const int member = thread % lanes;
  const int begin = row < rows ? bounds[row] : 0;
  const int end = row < rows ? bounds[row + 1] : 0;
  const bool outsized = end - begin > warp_size * lanes;

  float sum = sum_lanes(outsized ? 0 : sum_strided(products, begin + member, end, lanes), lanes);
  const int lane = thread % warp_size;
  for (unsigned pending = __ballot_sync(all_lanes, outsized && member == 0); pending != 0;
       pending &= pending - 1) {
    const int owner = __ffs(static_cast<int>(pending)) - 1;
    const float whole = sum_lanes(sum_strided(products, __shfl_sync(all_lanes, begin, owner) + lane,
                                              __shfl_sync(all_lanes, end, owner), warp_size));
    if (lane == owner) sum = whole;
  }
  if (row < rows && member == 0) sums[row] = sum;
}

/// Called by one warp of each tile of a row that spans several. The last to arrive adds the parts
/// in a fixed order, so the result repeats exactly and `y` needs no atomics, which a bus lacks.
__device__ void finish_long_row(const Arguments& args, int index, const Tile& tile, int row_begin,
                                int row_end, float sum) {
  const int origin = row_begin / line_entries * line_entries;
  const int first = index - (tile.begin - origin) / tile_entries;
  const int parts = (row_end - origin - 1) / tile_entries + 1;
  unsigned earlier = 0;
  if (threadIdx.x == 0) {
    args.partial_sums[index] = sum;
    __threadfence();
    earlier = atomicInc(&args.arrivals[first], parts - 1);  // wraps to zero for the next launch
    __threadfence();
  }
  if (static_cast<int>(__shfl_sync(all_lanes, earlier, 0)) != parts - 1) return;
  float total = 0;
  for (int part = static_cast<int>(threadIdx.x); part < parts; part += warp_size) {
    total += __ldcg(&args.partial_sums[first + part]);
  }
  total = sum_lanes(total);
  if (threadIdx.x == 0) args.y[tile.first_row] = total;
}

/// Streams each tile's entries in whole cache lines whatever its rows look like, and sorts the
/// products into rows in shared memory, as in CSR-Adaptive (Greathouse and Daga, 2014).
template <class Gather>
__device__ void multiply_tiles(const Arguments& args, Gather x_at) {
  constexpr int per_thread = tile_entries / threads;
  __shared__ float products[tile_entries];
  __shared__ int bounds[tile_rows + 1];
  __shared__ float sums[tile_rows];
  const int thread = static_cast<int>(threadIdx.x);

  for (int index = args.first_tile + static_cast<int>(blockIdx.x); index < args.end_tile;
       index += static_cast<int>(gridDim.x)) {
    const Tile tile = args.tiles[index];
    const int origin = tile.begin / line_entries * line_entries;
    const int offset = thread <= tile.rows ? args.offsets[tile.first_row + thread] : 0;

    int column[per_thread];
    float value[per_thread];
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      const int entry = origin + i * threads + thread;
      const bool inside = entry >= tile.begin && entry < tile.end;
      // The matrix passes once; these loads leave the cache to x.
      column[i] = inside ? __ldcs(&args.indices[entry]) : -1;
      value[i] = inside ? __ldcs(&args.values[entry]) : 0;
    }
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      products[i * threads + thread] = column[i] >= 0 ? value[i] * x_at(column[i]) : 0;
    }
    if (thread <= tile.rows) bounds[thread] = min(max(offset, tile.begin), tile.end) - origin;
    __syncthreads();
    sum_rows(products, bounds, tile.rows, sums);
    __syncthreads();

    if (tile.rows > 1) {
      if (thread < tile.rows) args.y[tile.first_row + thread] = sums[thread];
    } else if (thread < warp_size) {
      finish_long_row(args, index, tile, __shfl_sync(all_lanes, offset, 0),
                      __shfl_sync(all_lanes, offset, 1), sums[0]);
    }
  }
}

__global__ void __launch_bounds__(threads) spmv_kernel(const Arguments args) {
  multiply_tiles(args, [&](int column) { return __ldg(&args.x[column]); });
}

/// For a mapped x, where every gather would be a request over the bus: each cluster of blocks
/// first loads as much of x as its shared memory holds, `1 << slice_bits` values a block.
/// Before sm_90 a cluster is one block.
__global__ void __launch_bounds__(threads)
    spmv_kernel_caching_x(const Arguments args, int slice_bits) {
  extern __shared__ float slice[];
#if __CUDA_ARCH__ >= 900
  const auto cluster = cooperative_groups::this_cluster();
  const int rank = static_cast<int>(cluster.block_rank());
  const int cached = static_cast<int>(cluster.num_blocks()) << slice_bits;
  const auto slice_of = [&](int owner) { return cluster.map_shared_rank(slice, owner); };
#else
  const auto cluster = cooperative_groups::this_thread_block();
  const int rank = 0;
  const int cached = 1 << slice_bits;
  const auto slice_of = [&](int /*owner*/) { return slice; };
#endif
  const int slice_size = 1 << slice_bits;
  const int held = min(slice_size, args.x_size - rank * slice_size);
#pragma unroll 16
  for (int i = static_cast<int>(threadIdx.x); i < held; i += threads) {
    slice[i] = __ldg(&args.x[rank * slice_size + i]);
  }
  cluster.sync();
  multiply_tiles(args, [&](int column) {
    return column < cached ? slice_of(column >> slice_bits)[column & (slice_size - 1)]
                           : __ldg(&args.x[column]);
  });
  cluster.sync();  // a block's shared memory must outlive its neighbours' reads
}

void launch_in_clusters(const Arguments& args, int slice_bits, unsigned cluster, unsigned grid,
                        cudaStream_t stream) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t config{grid,   threads,    sizeof(float) << slice_bits,
                                  stream, &attribute, cluster > 1 ? 1U : 0U};
  OVERLAP_CUDA(cudaLaunchKernelEx(&config, spmv_kernel_caching_x, args, slice_bits));
}

}  // namespace

Launcher Spmv::launcher() const {
  cudaFuncAttributes attributes{};
  OVERLAP_CUDA(cudaFuncGetAttributes(&attributes, spmv_kernel_caching_x));
  OVERLAP_CUDA(cudaFuncSetAttribute(
      spmv_kernel_caching_x, cudaFuncAttributeMaxDynamicSharedMemorySize,
      static_cast<int>(device_.shared_memory_per_block.count() - attributes.sharedSizeBytes)));
  // Gathers from x set the pace, so L1 is worth more than the last few resident blocks.
  OVERLAP_CUDA(
      cudaFuncSetAttribute(spmv_kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 28));

  return [this, partial_sums = runtime::upload(std::vector<float>(tiles_.size())),
          arrivals = runtime::upload(std::vector<unsigned>(tiles_.size()))](
             const Launch& launch, const Arrays& arrays, StreamHandle stream) {
    const Range tiles = launch.piece.columns;
    const Arguments args{arrays.row<Tile>(Tiles),
                         arrays.row<int>(Offsets),
                         arrays.row<int>(Indices),
                         arrays.row<float>(Values),
                         arrays.row<float>(X),
                         arrays.row<float>(Y),
                         partial_sums.get(),
                         arrivals.get(),
                         static_cast<int>(tiles.begin),
                         static_cast<int>(tiles.end),
                         static_cast<int>(source_.columns)};
    if (launch.mapped[X]) {
      const XCache cache = x_cache(launch.piece);
      launch_in_clusters(args, cache.slice_bits, cache.cluster, cache.grid, stream);
    } else {
      spmv_kernel<<<tiles.size(), threads, 0, stream>>>(args);
    }
  };
}

}  // namespace overlap::kernels
