// A histogram: an output that every chunk adds to.

#include "race.hpp"

namespace {

constexpr unsigned bins = 256;

__global__ void count(const unsigned* values, unsigned* counts, std::size_t begin,
                      std::size_t end) {
  __shared__ unsigned own[bins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (std::size_t i = begin + std::size_t{blockIdx.x} * bins + threadIdx.x; i < end;
       i += std::size_t{gridDim.x} * bins)
    atomicAdd(&own[values[i] % bins], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

void launch_count(const unsigned* values, unsigned* counts, std::size_t begin, std::size_t end,
                  cudaStream_t stream) {
  count<<<blocks_for(end - begin, 32 * bins), bins, 0, stream>>>(values, counts, begin, end);
}

}  // namespace

int main() try {
  overlap::PinnedVector<unsigned> values(std::size_t{1} << 26U);
  fill_randomly(values, 1'000'000);
  std::vector<unsigned> counts(bins);
  std::vector<unsigned> expected(bins);
  for (const unsigned value : values) ++expected[value % bins];

  overlap::Job job{values.size()};
  const auto in = job.in("values", values);
  const auto out = job.accumulate("counts", counts);
  job.on_gpu([=](const overlap::Chunk& chunk) {
    launch_count(chunk[in], chunk[out], chunk.begin, chunk.end, chunk.stream);
  });
  overlap::Runner runner{job};
  settle(runner);

  const auto device_values = on_device<unsigned>(values.size());
  const auto device_counts = on_device<unsigned>(bins);
  const auto by_hand = [&] {
    constexpr std::size_t parts = 16;
    const std::size_t size = values.size() / parts;
    OVERLAP_CUDA(cudaMemsetAsync(device_counts.get(), 0, bins * sizeof(unsigned)));
    on_three_streams(parts, [&](std::size_t part, cudaStream_t stream) {
      copy(device_values.get() + part * size, &values[part * size], size, stream);
      launch_count(device_values.get(), device_counts.get(), part * size, (part + 1) * size,
                   stream);
    });
    copy(counts.data(), device_counts.get(), bins);
  };

  const auto copy_alone = [&] {
    copy(device_values.get(), values.data(), values.size());
    OVERLAP_CUDA(cudaDeviceSynchronize());
  };

  race(
      "histogram",
      {{"with overlap", [&] { runner.run(); }},
       {"on three streams", by_hand},
       {"its H2D copy alone", copy_alone, false}},
      [&] { std::ranges::fill(counts, 1); }, [&] { return counts == expected; });
  show_choice("histogram", runner.choice());
} catch (const std::exception& error) {
  return fail(error);
}
