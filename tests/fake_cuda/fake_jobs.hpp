#pragma once

#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

#include <gmock/gmock.h>

#include "fake_cuda/fake_cuda.hpp"
#include "overlap/overlap.hpp"
#include "runtime/resources.hpp"

namespace overlap::test {

/// Gives a job one body for the fake GPU and the CPU. `bind(chunk)` returns what computes an item.
template <class Bind>
void set_kernel(Job& job, Bind bind) {
  const auto for_chunk = [bind](const Chunk& chunk) {
    return [compute = bind(chunk), begin = chunk.begin, end = chunk.end] {
      for (std::size_t item = begin; item < end; ++item) compute(item);
    };
  };
  job.on_gpu([=](const Chunk& chunk) { FakeCuda::get().launch(chunk.stream, for_chunk(chunk)); });
  job.on_cpu([=](const Chunk& chunk) { for_chunk(chunk)(); });
}

/// to[i] = 3 from[i]
inline Job tripling(std::span<const int> from, std::span<int> to) {
  Job job{to.size()};
  const auto in = job.in("from", from);
  const auto out = job.out("to", to);
  set_kernel(job, [=](const Chunk& chunk) {
    return [x = chunk[in], y = chunk[out]](std::size_t i) { y[i] = 3 * x[i]; };
  });
  return job;
}

template <class Vector>
Vector counting(std::size_t size) {
  Vector values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

inline bool is_tripled(std::span<const int> from, std::span<const int> to) {
  return std::ranges::equal(from, to, [](int x, int y) { return y == 3 * x; });
}

/// Each strategy, the model's pick, and chunks that take turns in slots. Pageable arrays cannot be
/// mapped.
inline std::vector<RunOptions> every_plan(bool is_pinned = true) {
  std::vector<RunOptions> all{{}, {.strategy = Strategy::Streams, .chunks = 9, .in_flight = 2}};
  for (const Strategy strategy : strategy_names.values()) {
    if (is_pinned || strategy == Strategy::Explicit || strategy == Strategy::Streams)
      all.push_back({strategy, 6});
  }
  return all;
}

/// Ints in the fake device's memory, which a test can reach directly.
class DeviceInts : public std::span<int> {
 public:
  explicit DeviceInts(std::size_t count)
      : DeviceInts(runtime::allocate_device(Bytes{count * sizeof(int)}), count) {}

 private:
  DeviceInts(runtime::DeviceMemory memory, std::size_t count)
      : span(reinterpret_cast<int*>(memory.get()), count), memory_(std::move(memory)) {}

  runtime::DeviceMemory memory_;
};

class OnFakeCuda : public testing::Test {
 protected:
  OnFakeCuda() { setenv("OVERLAP_PROFILE", OVERLAP_SOURCE_DIR "/results/h100/profile.json", 1); }

  /// How many of the calls since the last `cuda.calls.clear()` start so.
  [[nodiscard]] std::ptrdiff_t calls_of(std::string_view start) const {
    return std::ranges::count_if(cuda.calls,
                                 [&](const std::string& call) { return call.starts_with(start); });
  }

  FakeCuda cuda;
};

}  // namespace overlap::test
