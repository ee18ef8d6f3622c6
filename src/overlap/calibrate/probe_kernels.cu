#include <cmath>

#include "overlap/calibrate/probe_kernels.hpp"
#include "overlap/runtime/check.hpp"
#include "overlap/runtime/pacer.cuh"

namespace overlap {
namespace {

constexpr unsigned threads = 256;
/// The words that a thread moves in a round, loads and stores together.
constexpr unsigned round_words = 12;

struct Lane {
  std::size_t words;
  unsigned tile;  // the words of one round

  /// Of those, how many there are in this round.
  [[nodiscard]] __device__ unsigned length(std::size_t round) const {
    const std::size_t begin = round * tile;
    return begin + tile <= words ? tile : begin < words ? words - begin : 0;
  }
  [[nodiscard]] std::size_t rounds() const {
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
    move_kernel(const unsigned* source, Lane loads, unsigned* target, Lane stores,
                std::size_t rounds, Pace pace) {
  const Pacer pacer{pace};
  unsigned sum = threadIdx.x;
  for (std::size_t round = blockIdx.x; round < rounds; round += gridDim.x) {
    unsigned words[round_words];
    const unsigned to_load = loads.length(round);
#pragma unroll
    for (unsigned i = 0; i < round_words; ++i) {
      const unsigned at = i * threads + threadIdx.x;
      words[i] = at < to_load ? __ldcg(&source[round * loads.tile + at]) : 0;
    }
    for (const unsigned word : words) sum += word;
    pacer.wait(round, rounds);
    const unsigned to_store = stores.length(round);
    for (unsigned at = threadIdx.x; at < to_store; at += threads) {
      target[round * stores.tile + at] = sum;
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

}  // namespace

void move_words(const WordTraffic& traffic, std::size_t blocks, StreamHandle stream) {
  const auto load_words = static_cast<unsigned>(
      std::lround(round_words * (traffic.loads / (traffic.loads + traffic.stores))));
  const auto lane = [&](Bytes size, unsigned each) {
    return Lane{size.count() / sizeof(unsigned), each * threads};
  };
  const Lane loads = lane(traffic.loads, load_words);
  const Lane stores = lane(traffic.stores, round_words - load_words);
  const std::size_t rounds = std::max(loads.rounds(), stores.rounds());
  move_kernel<<<std::min(blocks, rounds), threads, 0, stream>>>(
      reinterpret_cast<const unsigned*>(traffic.source), loads,
      reinterpret_cast<unsigned*>(traffic.target), stores, rounds,
      Pace::of({.pace = traffic.pace}, traffic.stores));
  OVERLAP_CUDA(cudaGetLastError());
}

void gather_words(std::byte* source, Bytes size, std::size_t count, std::size_t blocks,
                  StreamHandle stream) {
  gather_kernel<<<blocks, threads, 0, stream>>>(reinterpret_cast<const unsigned*>(source),
                                                size.count() / sizeof(unsigned) - 1, count);
  OVERLAP_CUDA(cudaGetLastError());
}

}  // namespace overlap
