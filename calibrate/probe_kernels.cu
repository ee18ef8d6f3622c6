#include <cmath>

#include "calibrate/probe_kernels.hpp"
#include "overlap/runtime/check.hpp"
#include "overlap/runtime/throttle.cuh"

namespace overlap::calibrate {
namespace {

constexpr unsigned threads = 256;
/// The words that a thread moves in a step, loads and stores together.
constexpr unsigned step_words = 12;

struct WordRange {
  std::size_t words;
  unsigned tile;  // the words of one step

  /// Of those, how many there are in this step.
  [[nodiscard]] __device__ unsigned length(std::size_t step) const {
    const std::size_t begin = step * tile;
    return begin + tile <= words ? tile : begin < words ? words - begin : 0;
  }
  [[nodiscard]] std::size_t steps() const {
    return tile == 0 ? 0 : ceil_div<std::size_t>(words, tile);
  }
};

/// Gives loaded values a use, so that the compiler keeps the loads.
__device__ void keep(unsigned value) {
  __shared__ volatile unsigned sink[threads];
  sink[threadIdx.x] = value;
  static_cast<void>(sink);
}

__global__ void __launch_bounds__(threads)
    move_kernel(const unsigned* source, WordRange loads, unsigned* target, WordRange stores,
                std::size_t steps, Throttle throttle) {
  unsigned sum = threadIdx.x;
  for (std::size_t step = blockIdx.x; step < steps; step += gridDim.x) {
    unsigned words[step_words];
    const unsigned to_load = loads.length(step);
#pragma unroll
    for (unsigned i = 0; i < step_words; ++i) {
      const unsigned at = i * threads + threadIdx.x;
      words[i] = at < to_load ? __ldcg(&source[step * loads.tile + at]) : 0;
    }
    for (const unsigned word : words) sum += word;
    const unsigned to_store = stores.length(step);
    wait_to_store(throttle, static_cast<float>(to_store * sizeof(unsigned)) / threads);
    for (unsigned at = threadIdx.x; at < to_store; at += threads) {
      target[step * stores.tile + at] = sum;
    }
  }
  keep(sum);
}

__global__ void __launch_bounds__(threads)
    gather_kernel(const unsigned* source, std::size_t mask, std::size_t count) {
  constexpr std::size_t golden = 0x9e3779b97f4a7c15;
  unsigned sum = 0;
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) {
    sum += __ldcg(&source[(i * golden >> 32U) & mask]);
  }
  keep(sum);
}

__global__ void __launch_bounds__(threads) arithmetic_kernel() {
  auto value = static_cast<float>(threadIdx.x);
  for (int round = 0; round < 8192; ++round) value = fmaf(value, 0.5F, 1);
  keep(__float_as_uint(value));
}

}  // namespace

void move_words(const WordTraffic& traffic, std::size_t blocks, StreamHandle stream) {
  const auto load_words = static_cast<unsigned>(
      std::lround(step_words * (traffic.loads / (traffic.loads + traffic.stores))));
  const auto range = [&](Bytes size, unsigned each) {
    return WordRange{size.count() / sizeof(unsigned), each * threads};
  };
  const WordRange loads = range(traffic.loads, load_words);
  const WordRange stores = range(traffic.stores, step_words - load_words);
  const std::size_t steps = std::max(loads.steps(), stores.steps());
  move_kernel<<<std::min(blocks, steps), threads, 0, stream>>>(
      reinterpret_cast<const unsigned*>(traffic.source), loads,
      reinterpret_cast<unsigned*>(traffic.target), stores, steps, traffic.throttle);
  OVERLAP_CUDA(cudaGetLastError());
}

void gather_words(std::byte* source, Bytes size, std::size_t count, std::size_t blocks,
                  StreamHandle stream) {
  gather_kernel<<<blocks, threads, 0, stream>>>(reinterpret_cast<const unsigned*>(source),
                                                size.count() / sizeof(unsigned) - 1, count);
  OVERLAP_CUDA(cudaGetLastError());
}

void fill_sms(const DeviceShape& shape, StreamHandle stream) {
  const std::size_t blocks = shape.multiprocessors * shape.threads_per_multiprocessor / threads;
  arithmetic_kernel<<<blocks, threads, 0, stream>>>();
  OVERLAP_CUDA(cudaGetLastError());
}

}  // namespace overlap::calibrate
