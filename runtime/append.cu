#include <cstdint>

#include "overlap/runtime/check.hpp"
#include "runtime/append.hpp"

namespace overlap::runtime {
namespace {

/// Enough to fill the bus, and few enough to leave the SMs to the user's kernel.
constexpr unsigned append_blocks = 16;
constexpr unsigned append_threads = 512;

/// A warp's stores fill one cache line of `to`, since misaligned ones cross at half the rate.
template <class Word>
__device__ void copy_words(Word* to, const Word* from, std::size_t count) {
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(to) % row_alignment / sizeof(Word);
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
#pragma unroll 4
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < skew + count; i += stride) {
    if (i >= skew) to[i - skew] = from[i - skew];
  }
}

__device__ void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  using Word = std::uint32_t;
  if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | size) %
          sizeof(Word) !=
      0) {
    return copy_words(to, from, size);
  }
  copy_words(reinterpret_cast<Word*>(to), reinterpret_cast<const Word*>(from), size / sizeof(Word));
}

__global__ void append_all(Append append, std::byte* array) {
  copy_bytes(array + append.start(), append.values, append.size());
}

__global__ void append_part(Append append, Range bytes, std::byte* block, Range* place) {
  const Range part = intersect(bytes, {0, append.size()});
  copy_bytes(block, append.values + part.begin, part.size());
  if (blockIdx.x == 0 && threadIdx.x == 0)
    *place = {append.start() + part.begin, append.start() + part.end};
}

__global__ void add_to_length(Append append) { *append.length += *append.count; }

}  // namespace

void launch_append(const Append& append, std::byte* array, StreamHandle stream) {
  append_all<<<append_blocks, append_threads, 0, stream>>>(append, array);
  OVERLAP_CUDA(cudaGetLastError());
}

void launch_append_part(const Append& append, Range bytes, std::byte* block, Range* place,
                        StreamHandle stream) {
  append_part<<<append_blocks, append_threads, 0, stream>>>(append, bytes, block, place);
  OVERLAP_CUDA(cudaGetLastError());
}

void launch_add_to_length(const Append& append, StreamHandle stream) {
  add_to_length<<<1, 1, 0, stream>>>(append);
  OVERLAP_CUDA(cudaGetLastError());
}

}  // namespace overlap::runtime
