#pragma once

#include <cstddef>
#include <span>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "overlap/runtime/check.hpp"
#include "overlap/runtime/throttle.cuh"

namespace overlap {

/// The neighbourhood of one value. Past an end of the array, the end value repeats.
template <class T>
struct Window {
  const T* values;
  std::ptrdiff_t centre;
  std::ptrdiff_t last;

  __host__ __device__ const T& operator[](std::ptrdiff_t offset) const {
    const std::ptrdiff_t index = centre + offset;
    return values[index < 0 ? 0 : index > last ? last : index];
  }
};

namespace detail {

constexpr unsigned threads = 256;
constexpr unsigned items_per_thread = 4;
constexpr std::size_t tile_items = std::size_t{threads} * items_per_thread;
constexpr std::size_t part_items = 32 * tile_items;
/// The host may round a multiply and an add apart, where the GPU fuses them.
constexpr double skeleton_tolerance = 1e-5;

#ifdef __NVCC__
template <class Function>
constexpr bool runs_on_host = __nv_is_extended_host_device_lambda_closure_type(Function);
#else
template <class Function>
constexpr bool runs_on_host = false;
#endif

template <class Function, class T>
struct Mapped {
  Function function;
  const T* values;
  __host__ __device__ auto operator()(std::size_t i) const { return function(values[i]); }
};

template <class Function, class Left, class Right>
struct Zipped {
  Function function;
  const Left* left;
  const Right* right;
  __host__ __device__ auto operator()(std::size_t i) const { return function(left[i], right[i]); }
};

template <class Function, class T>
struct Windowed {
  Function function;
  const T* values;
  std::size_t size;
  __host__ __device__ auto operator()(std::size_t i) const {
    return function(
        Window<T>{values, static_cast<std::ptrdiff_t>(i), static_cast<std::ptrdiff_t>(size) - 1});
  }
};

/// A thread computes all its results before it stores any, so that its loads are in flight together
/// even though the output may be an input.
template <class At, class T>
__global__ void __launch_bounds__(threads)
    tabulate(At at, T* results, std::size_t begin, std::size_t end, Throttle throttle) {
  for (std::size_t tile = begin + blockIdx.x * tile_items; tile < end;
       tile += gridDim.x * tile_items) {
    T held[items_per_thread];
#pragma unroll
    for (unsigned i = 0; i < items_per_thread; ++i) {
      const std::size_t item = tile + i * threads + threadIdx.x;
      if (item < end) held[i] = at(item);
    }
    wait_to_store(throttle, static_cast<float>(min(tile_items, end - tile) * sizeof(T)) / threads);
#pragma unroll
    for (unsigned i = 0; i < items_per_thread; ++i) {
      const std::size_t item = tile + i * threads + threadIdx.x;
      if (item < end) results[item] = held[i];
    }
  }
}

/// Gives a function a return type that host code can see, which a __device__ lambda's is not.
template <class T, class Function>
struct Combine {
  Function function;
  __device__ T operator()(const T& left, const T& right) const { return function(left, right); }
};

/// Each block combines one part of the values.
template <class Value, class T, class Function>
__global__ void __launch_bounds__(threads)
    reduce_parts(const Value* values, std::size_t size, std::size_t part_size,
                 std::size_t first_part, T* results, T identity, Function function) {
  using BlockReduce = cub::BlockReduce<T, threads>;
  __shared__ typename BlockReduce::TempStorage storage;
  const std::size_t part = first_part + blockIdx.x;
  const std::size_t end = min(size, (part + 1) * part_size);
  T sum = identity;
#pragma unroll 4
  for (std::size_t i = part * part_size + threadIdx.x; i < end; i += threads)
    sum = function(sum, values[i]);
  sum = BlockReduce{storage}.Reduce(sum, Combine<T, Function>{function});
  if (threadIdx.x == 0) results[part] = sum;
}

/// A chunk's values, with the total of the chunks before it added to the first.
template <class Value, class T, class Function>
struct Carried {
  Function function;
  const Value* values;
  const T* carry;  // null for the first chunk

  __host__ __device__ T operator()(std::size_t i) const {
    const auto value = static_cast<T>(values[i]);
#ifdef __CUDA_ARCH__
    if (i == 0 && carry != nullptr) return function(*carry, value);
#endif
    return value;
  }
};

/// With no `storage`, it returns the size of what it needs.
template <class Value, class T, class Function>
std::size_t scan_chunk(std::span<std::byte> storage, Carried<Value, T, Function> in, T* out,
                       std::size_t size, cudaStream_t stream) {
  std::size_t bytes = storage.size();
  OVERLAP_CUDA(cub::DeviceScan::InclusiveScan(
      storage.data(), bytes,
      thrust::make_transform_iterator(thrust::counting_iterator<std::size_t>{0}, in), out,
      Combine<T, Function>{in.function}, size, stream));
  return bytes;
}

}  // namespace detail
}  // namespace overlap
