#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "gpu/gpu_fixture.hpp"
#include "overlap/skeletons.cuh"

namespace overlap {
namespace {

using Library = test::OnGpu;

template <class Vector>
Vector counting(std::size_t size) {
  Vector values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::size_t free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  OVERLAP_CUDA(cudaMemGetInfo(&free, &total));
  return free;
}

struct Triple {
  __device__ int operator()(int x) const { return 3 * x; }
};
struct Plus {
  __device__ long operator()(long a, long b) const { return a + b; }
};
struct Difference {
  __device__ int operator()(Window<int> window) const { return window[2] - window[-2]; }
};

template <class Vector>
void expect_skeletons_right(std::size_t size, const RunOptions& options) {
  const auto in = counting<Vector>(size);
  Vector out(size, -1);
  overlap::map(in, out, Triple{}, options).run();
  EXPECT_TRUE(std::ranges::equal(in, out, [](int x, int y) { return y == 3 * x; }));
  zip(in, out, out, Plus{}, options).run();
  EXPECT_TRUE(std::ranges::equal(in, out, [](int x, int y) { return y == 4 * x; }));
  EXPECT_EQ(overlap::reduce(in, 0L, Plus{}, options).run(),
            std::accumulate(in.begin(), in.end(), 0L));

  stencil(in, out, 2, Difference{}, options).run();
  Vector expected(size, 4);
  expected[0] = expected[size - 1] = 2;
  expected[1] = expected[size - 2] = 3;
  EXPECT_TRUE(out == expected);
}

TEST_F(Library, SkeletonsAreRightAtOddSizes) {
  for (const Strategy strategy : {Strategy::Explicit, Strategy::Implicit, Strategy::Streams}) {
    expect_skeletons_right<PinnedVector<int>>(100'003, {.strategy = strategy, .chunks = 5});
  }
}

TEST_F(Library, SkeletonsAreRightUnderTheModelsPick) {
  expect_skeletons_right<PinnedVector<int>>(3'000'017, {});
  expect_skeletons_right<PinnedVector<int>>(3'000'017,
                                            {.strategy = Strategy::Hybrid, .budget = 2_MB});
}

TEST_F(Library, PageableMemoryIsStagedThroughTheRingManyTimesOver) {
  expect_skeletons_right<std::vector<int>>(25'000'003, {.strategy = Strategy::Explicit});
  expect_skeletons_right<std::vector<int>>(
      3'000'017, {.strategy = Strategy::Streams, .chunks = 37, .budget = 6_MB});
}

TEST_F(Library, NothingToDoIsNoError) {
  PinnedVector<int> none;
  EXPECT_EQ(overlap::map(none, none, Triple{}).run(), Seconds{});
  EXPECT_EQ(overlap::reduce(none, 0L, Plus{}).run(), 0);
}

TEST_F(Library, ThePlanKeepsWithinItsBudget) {
  auto values = counting<PinnedVector<int>>(10'000'000);
  auto triple =
      overlap::map(values, values, Triple{}, {.strategy = Strategy::Streams, .budget = 8_MB});
  triple.run();
  EXPECT_LE(triple.choice().device_memory, 8_MB);
  EXPECT_EQ(values.back(), 3 * 9'999'999);  // once, though the probes ran the kernel many times
  EXPECT_THROW(
      overlap::map(values, values, Triple{}, {.strategy = Strategy::Explicit, .budget = 8_MB})
          .run(),
      OutOfMemory);
}

TEST_F(Library, MemoryIsMappedOnlyWhileItIsRegistered) {
  auto values = counting<std::vector<int>>(100'000);
  auto triple = overlap::map(values, values, Triple{}, {.strategy = Strategy::Implicit});
  {
    const Registration pinned{values};
    triple.run();
  }
  EXPECT_EQ(values[7], 21);
  EXPECT_THROW(triple.run(), InputError);
}

__global__ void slow_increment(int* values, std::size_t begin, Pace pace) {
  Pacer{pace}.wait(1, 1);
  ++values[begin + threadIdx.x];
}

TEST_F(Library, AFailedLaunchThrowsAndLeavesNothingInFlightOrAllocated) {
  PinnedVector<int> values(4 * 256);
  Job job{values.size()};
  const auto handle = job.in_out("values", values);
  bool broken = false;
  job.on_gpu([&](const Chunk& chunk) {
    const unsigned threads = broken && chunk.end == values.size() ? 100'000 : 256;
    slow_increment<<<1, threads, 0, chunk.stream>>>(chunk[handle], chunk.begin,
                                                    Pace::of(Seconds{5e-3}));
  });
  const RunOptions options{.strategy = Strategy::Streams, .chunks = 4};
  Runner{job, options}.run();  // CUDA takes what it keeps for good
  const std::size_t before = free_device_memory();

  broken = true;
  {
    Runner runner{job, options};
    EXPECT_THROW(runner.run(), CudaError);
    EXPECT_EQ(values[2 * 256], 2) << "the slow chunk before the failure has landed";
  }
  EXPECT_EQ(free_device_memory(), before);
}

}  // namespace
}  // namespace overlap
