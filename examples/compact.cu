// Compaction with CUB: an output of unknown length, of which only what is kept crosses the bus.

#include <cub/device/device_select.cuh>

#include "race.hpp"

namespace {

struct IsSmall {
  __host__ __device__ bool operator()(unsigned value) const { return value < 100; }
};

/// With no `scratch`, it returns the size of what it needs.
std::size_t select(std::span<std::byte> scratch, const unsigned* in, std::size_t size,
                   overlap::Yield<unsigned> out, cudaStream_t stream) {
  std::size_t bytes = scratch.size();
  OVERLAP_CUDA(cub::DeviceSelect::If(scratch.data(), bytes, in, out.values, out.count,
                                     static_cast<int>(size), IsSmall{}, stream));
  return bytes;
}

template <class Vector>
void compact(const char* title) {
  Vector values(std::size_t{1} << 26U);
  fill_randomly(values, 1000);
  Vector kept(values.size() / 4);
  std::size_t length = 0;
  std::vector<unsigned> expected;
  std::ranges::copy_if(values, std::back_inserter(expected), IsSmall{});

  overlap::Job job{values.size()};
  const auto in = job.in("values", values);
  const auto out = job.append("kept", kept, length);
  job.needs_scratch([](std::size_t items) { return select({}, nullptr, items, {}, nullptr); });
  job.on_gpu([=](const overlap::Chunk& chunk) {
    select(chunk.scratch, chunk[in] + chunk.begin, chunk.size(), chunk[out], chunk.stream);
  });
  overlap::Runner runner{job};

  const std::size_t scratch_size = select({}, nullptr, values.size(), {}, nullptr);
  const auto scratch = on_device<std::byte>(scratch_size);
  const auto device_values = on_device<unsigned>(values.size());
  const auto device_kept = on_device<unsigned>(values.size());
  const auto device_length = on_device<unsigned long long>(1);
  const auto plain = [&] {
    copy(device_values.get(), values.data(), values.size());
    select({scratch.get(), scratch_size}, device_values.get(), values.size(),
           {device_kept.get(), device_length.get()}, nullptr);
    OVERLAP_CUDA(cudaMemcpy(&length, device_length.get(), sizeof length, cudaMemcpyDefault));
    copy(kept.data(), device_kept.get(), length);
    OVERLAP_CUDA(cudaDeviceSynchronize());
  };

  race(
      title, {{"with overlap", [&] { runner.run(); }}, {"in plain code", plain}},
      [&] { std::ranges::fill(kept, length = 0); },
      [&] {
        return length == expected.size() &&
               std::ranges::equal(std::span{kept}.first(length), expected);
      });
  show_choice(title, runner.choice());
}

}  // namespace

int main() try {
  compact<overlap::PinnedVector<unsigned>>("compaction");
  compact<std::vector<unsigned>>("pageable compaction");
} catch (const std::exception& error) {
  return fail(error);
}
