// An embedding lookup, whose table stays on the device from run to run.

#include "race.hpp"

namespace {

constexpr std::size_t width = 64;

__global__ void look_up(const float* table, const unsigned* keys, float* found, std::size_t begin,
                        std::size_t end) {
  const std::size_t i = begin * width + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < end * width) found[i] = table[keys[i / width] * width + i % width];
}

}  // namespace

int main() try {
  constexpr unsigned entries = 1'000'000;
  std::vector<float> table(entries * width);
  overlap::PinnedVector<unsigned> keys(200'000);
  overlap::PinnedVector<float> found(keys.size() * width);
  fill_randomly(table, 1000);
  fill_randomly(keys, entries);
  const auto device_table = on_device<float>(table.size());
  copy(device_table.get(), table.data(), table.size());

  const auto runner_for = [&](std::span<const float> values, const overlap::Pattern& pattern) {
    overlap::Job job{keys.size()};
    const auto rows = job.in("table", values, pattern);
    const auto in = job.in("keys", keys);
    const auto out = job.out("found", found);
    job.on_gpu([=](const overlap::Chunk& chunk) {
      look_up<<<blocks_for(chunk.size() * width), 256, 0, chunk.stream>>>(
          chunk[rows], chunk[in], chunk[out], chunk.begin, chunk.end);
    });
    return overlap::Runner{std::move(job)};
  };
  overlap::Runner kept = runner_for(table, overlap::whole().kept());
  overlap::Runner passed_in = runner_for({device_table.get(), table.size()}, overlap::whole());
  settle(kept);
  settle(passed_in);

  const auto device_keys = on_device<unsigned>(keys.size());
  const auto device_found = on_device<float>(found.size());
  const auto by_hand = [&] {
    copy(device_keys.get(), keys.data(), keys.size());
    look_up<<<blocks_for(found.size()), 256>>>(device_table.get(), device_keys.get(),
                                               device_found.get(), 0, keys.size());
    copy(found.data(), device_found.get(), found.size());
    OVERLAP_CUDA(cudaDeviceSynchronize());
  };

  const auto is_right = [&] {
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] != table[keys[i / width] * width + i % width]) return false;
    }
    return true;
  };
  race(
      "embedding",
      {{"with a kept table", [&] { kept.run(); }},
       {"with a device array", [&] { passed_in.run(); }},
       {"by hand", by_hand}},
      [&] { std::ranges::fill(found, -1); }, is_right);
  show_choice("embedding", kept.choice());
} catch (const std::exception& error) {
  return fail(error);
}
