#include <algorithm>
#include <array>
#include <bit>

#include "overlap/runtime/check.hpp"
#include "runtime/gather.hpp"

// The bus is the limit, so every access to the host is an aligned vector, in whole cache lines
// where the part has them. The device's side takes whatever alignment that leaves it.

namespace overlap::runtime {
namespace {

using Vector = uint4;

constexpr unsigned threads = 256;
/// The loads that a thread has in flight. A part fills four, and the fifth is for one that starts
/// within a line, which would otherwise wait for the bus twice.
constexpr int depth = 5;
/// This many bytes in flight fill PCIe 5. More would only queue ahead of other kernels' accesses,
/// which then run several times slower. A store waits for no answer, so scattering needs fewer.
constexpr std::size_t gathered_at_once = 256 << 10;
constexpr std::size_t scattered_at_once = 128 << 10;
constexpr std::size_t most_blocks = 32;
constexpr unsigned line = 128;
constexpr std::size_t least_lanes = line / sizeof(Vector);

template <class Word>
struct Words {
  Word words[sizeof(Vector) / sizeof(Word)];
};

template <class To, class From>
__device__ To as(const From& from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// `To` and `From` have the size of a vector, and the alignment that their side allows.
template <class To, class From>
__device__ void move_vectors(std::byte* to, const std::byte* from, int count, int first,
                             int lanes) {
  for (; first < count; first += lanes * depth) {
    From loaded[depth];
#pragma unroll
    for (int step = 0, at = first; step < depth; ++step, at += lanes) {
      if (at >= 0 && at < count) loaded[step] = reinterpret_cast<const From*>(from)[at];
    }
#pragma unroll
    for (int step = 0, at = first; step < depth; ++step, at += lanes) {
      if (at >= 0 && at < count) reinterpret_cast<To*>(to)[at] = as<To>(loaded[step]);
    }
  }
}

/// A group of `lanes` threads moves one part.
template <bool H2D>
__device__ void move_part(std::byte* host, std::byte* device, unsigned size, int lane, int lanes) {
  std::byte* const to = H2D ? device : host;
  const std::byte* const from = H2D ? host : device;
  const auto address = reinterpret_cast<std::uintptr_t>(host);
  const unsigned head = std::min<unsigned>(size, -address % sizeof(Vector));
  const unsigned vectors = (size - head) / sizeof(Vector);
  const unsigned body = vectors * sizeof(Vector);

  // The bytes before and after the vectors are loaded first, so that they cross with those.
  constexpr int most_edges = 2 * sizeof(Vector) / least_lanes;
  const auto for_each_edge = [&](const auto& visit) {
#pragma unroll
    for (int step = 0; step < most_edges; ++step) {
      const unsigned edge = lane + step * lanes;
      if (edge < size - body) visit(step, edge < head ? edge : edge + body);
    }
  };
  std::byte edges[most_edges]{};
  for_each_edge([&](int step, unsigned at) { edges[step] = from[at]; });

  // The lanes that fall before the part sit out, so that no two warps ask for the same line.
  const int first = lane - static_cast<int>((address + head) % line / sizeof(Vector));
  const auto move_as = [&]<class OnDevice>(OnDevice) {
    using To = std::conditional_t<H2D, OnDevice, Vector>;
    using From = std::conditional_t<H2D, Vector, OnDevice>;
    move_vectors<To, From>(to + head, from + head, vectors, first, lanes);
  };
  const auto skew = reinterpret_cast<std::uintptr_t>(device + head);
  if (skew % sizeof(Vector) == 0) {
    move_as(Vector{});
  } else if (skew % sizeof(std::uint32_t) == 0) {
    move_as(Words<std::uint32_t>{});
  } else {
    move_as(Words<std::uint8_t>{});
  }
  for_each_edge([&](int step, unsigned at) { to[at] = edges[step]; });
}

/// A block reads `tile` entries of the list at a time, since one small read costs the bus as much
/// as a line does.
template <bool H2D, class List>
__global__ void __launch_bounds__(threads)
    gather_kernel(Gather gather, const __grid_constant__ List list, unsigned tile, int lanes) {
  __shared__ Gather::Part parts[threads];
  for (std::size_t first = blockIdx.x * tile; first < gather.count; first += gridDim.x * tile) {
    const unsigned count = std::min<std::size_t>(tile, gather.count - first);
    __syncthreads();
    if (threadIdx.x < count) parts[threadIdx.x] = list[first + threadIdx.x];
    __syncthreads();
    for (unsigned index = threadIdx.x / lanes; index < count; index += threads / lanes) {
      const Gather::Part part = parts[index];
      move_part<H2D>(gather.host + part.on_host(), gather.device + part.on_device(), part.size(),
                     threadIdx.x % lanes, lanes);
    }
  }
}

template <class List>
void launch_with(const Gather& gather, const List& list, StreamHandle stream) {
  const bool h2d = gather.direction == plan::BusDirection::H2D;
  const std::size_t mean_vectors = gather.mean_size / sizeof(Vector);
  const std::size_t lanes =
      std::clamp<std::size_t>(std::bit_ceil(mean_vectors / (depth - 1)), least_lanes, threads);
  const std::size_t by_each_block = threads / lanes * gather.mean_size;
  const std::size_t wanted =
      std::min(most_blocks, ceil_div(h2d ? gathered_at_once : scattered_at_once, by_each_block));
  // Every block gets the same number of tiles, and so they end together.
  const std::size_t tiles = round_up(ceil_div<std::size_t>(gather.count, threads), wanted);
  const std::size_t tile = ceil_div(gather.count, tiles);
  const std::size_t blocks = std::min(wanted, ceil_div(gather.count, tile));
  const auto kernel = h2d ? gather_kernel<true, List> : gather_kernel<false, List>;
  const cudaLaunchConfig_t launch{
      .gridDim = static_cast<unsigned>(blocks), .blockDim = threads, .stream = stream};
  // `cudaGetLastError` could report an older error of the caller's, though this kernel is running.
  OVERLAP_CUDA(cudaLaunchKernelEx(&launch, kernel, gather, list, static_cast<unsigned>(tile),
                                  static_cast<int>(lanes)));
}

}  // namespace

void launch_gather(const Gather& gather, StreamHandle stream) {
  if (gather.count > Gather::short_list) return launch_with(gather, gather.parts, stream);
  std::array<Gather::Part, Gather::short_list> list{};
  std::copy_n(gather.parts, gather.count, list.begin());
  launch_with(gather, list, stream);
}

}  // namespace overlap::runtime
