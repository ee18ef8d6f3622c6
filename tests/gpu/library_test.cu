#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "gpu/gpu_fixture.hpp"
#include "overlap/skeletons.cuh"
#include "runtime/resources.hpp"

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

  std::vector<long> sums(size, -1);
  std::vector<long> expected_sums(size);
  std::inclusive_scan(in.begin(), in.end(), expected_sums.begin(), std::plus{}, 0L);
  Skeleton scanning = scan(in, sums, Plus{}, options);
  for (int run = 0; run < 2; ++run) scanning.run();
  EXPECT_TRUE(sums == expected_sums);

  stencil(in, out, 2, Difference{}, options).run();
  Vector expected(size, 4);
  expected[0] = expected[size - 1] = 2;
  expected[1] = expected[size - 2] = 3;
  EXPECT_TRUE(out == expected);
}

__global__ void keep_odd(const int* in, Yield<char> out, int* counts, std::size_t begin,
                         std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) {
    if (in[i] % 2 != 0) out.values[(*out.count)++] = static_cast<char>(in[i] % 101);
    atomicAdd(&counts[in[i] % 3], 1);
  }
}

template <class Text>
void expect_shared_outputs_right(const RunOptions& options) {
  const auto in = counting<PinnedVector<int>>(3003);
  Text kept(in.size());
  std::size_t length = 0;
  std::vector<int> counts(3);
  Job job{in.size()};
  const auto values = job.in("in", in);
  const auto odd = job.append("kept", kept, length);
  const auto bins = job.accumulate("counts", counts);
  job.on_gpu([=](const Chunk& chunk) {
    keep_odd<<<1, 1, 0, chunk.stream>>>(chunk[values], chunk[odd], chunk[bins], chunk.begin,
                                        chunk.end);
  });
  check(job);
  Runner runner{job, options};
  runner.run();
  std::ranges::fill(kept, 0);
  runner.submit().wait();
  EXPECT_EQ(counts, std::vector(3, 1001));
  ASSERT_EQ(length, 1501);
  for (std::size_t i = 0; i < kept.size(); ++i)
    ASSERT_EQ(kept[i], i < length ? (2 * i + 1) % 101 : 0);
}

TEST_F(Library, SharedOutputsAreRightAtOddSizes) {
  for (const Strategy strategy : {Strategy::Implicit, Strategy::Streams}) {
    expect_shared_outputs_right<PinnedVector<char>>({strategy, 7});
    expect_shared_outputs_right<std::vector<char>>({strategy, 7});
  }
}

TEST_F(Library, AnOverflowIsReportedAndItsLengthFitsOnTheHostAndOnTheDevice) {
  const auto in = counting<PinnedVector<int>>(3003);
  std::vector<char> kept(1000);
  std::vector<int> counts(3);
  std::size_t on_host = 0;
  const auto on_device = runtime::upload(std::vector<std::size_t>(1));
  for (std::size_t* length : {&on_host, on_device.get()}) {
    Job job{in.size()};
    const auto values = job.in("in", in);
    const auto odd = job.append("kept", kept, *length);
    const auto bins = job.accumulate("counts", counts);
    job.on_gpu([=](const Chunk& chunk) {
      keep_odd<<<1, 1, 0, chunk.stream>>>(chunk[values], chunk[odd], chunk[bins], chunk.begin,
                                          chunk.end);
    });
    const auto delivered = [&] {
      std::size_t value = 0;
      OVERLAP_CUDA(cudaMemcpy(&value, length, sizeof(value), cudaMemcpyDefault));
      return value;
    };
    Runner runner{job, {Strategy::Streams, 7}};
    EXPECT_THROW(runner.run(), InputError);
    EXPECT_EQ(delivered(), kept.size());
    EXPECT_THROW(runner.submit().wait(), InputError);
    EXPECT_EQ(delivered(), kept.size());
  }
}

__global__ void add_one(int* values, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) ++values[i];
}

TEST_F(Library, SubmitRefusesACaptureAndLeavesItValid) {
  std::vector<int> values(1000);
  Job job{values.size()};
  const auto handle = job.in_out("values", values);
  job.on_gpu([=](const Chunk& chunk) {
    add_one<<<1, 1, 0, chunk.stream>>>(chunk[handle], chunk.begin, chunk.end);
  });
  Runner runner{job};
  const runtime::Stream stream = runtime::make_stream();
  for (int run = 1; run <= 4; ++run) {
    EXPECT_NO_THROW(runtime::capture_graph(
        stream.get(), [&] { EXPECT_THROW(runner.submit({}, stream.get()), InputError); }));
    runner.submit({}, stream.get()).wait();
    EXPECT_EQ(values.back(), run);
  }
}

__global__ void count_shifted(const int* in, const int* shifts, int* counts, int* left,
                              std::size_t begin, std::size_t end) {
  const std::size_t i = begin + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < end) atomicAdd(&counts[(left[i] = in[i] + shifts[i % 5]) % 16], 1);
}

TEST_F(Library, BenchVerifiesKeptAndDeviceArraysAndAnAccumulatedOne) {
  const auto in = counting<PinnedVector<int>>(300'000);
  const auto shifts = counting<std::vector<int>>(5);
  std::vector<int> counts(16);
  const std::shared_ptr<int> on_device = runtime::upload(std::vector<int>(in.size()));
  Job job{in.size()};
  const auto x = job.in("in", in);
  const auto by = job.in("shifts", shifts, whole().kept());
  const auto bins = job.accumulate("counts", counts);
  const auto left = job.out("left", std::span{on_device.get(), in.size()});
  job.on_gpu([=](const Chunk& chunk) {
    count_shifted<<<ceil_div<std::size_t>(chunk.size(), 256), 256, 0, chunk.stream>>>(
        chunk[x], chunk[by], chunk[bins], chunk[left], chunk.begin, chunk.end);
  });
  job.on_cpu([=](const Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i)
      ++chunk[bins][(chunk[left][i] = chunk[x][i] + chunk[by][i % 5]) % 16];
  });
  const std::vector<SweptCase> cases = bench(job, "shifted", {}, {.chunks = 4});
  EXPECT_GE(cases.size(), 3);
  for (const SweptCase& each : cases) EXPECT_EQ(each.fault, "");
}

TEST_F(Library, WorksAgainAfterTheDeviceIsReset) {
  const auto in = counting<std::vector<int>>(1000);
  for (int round = 0; round < 2; ++round) {
    std::vector<int> out(in.size());
    overlap::map(in, out, Triple{}).run();
    EXPECT_EQ(out.back(), 3 * in.back());
    OVERLAP_CUDA(cudaDeviceReset());
  }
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

__global__ void slow_increment(int* values, std::size_t begin) {
  for (const std::uint64_t end = global_time() + 5'000'000; global_time() < end;) {
  }
  ++values[begin + threadIdx.x];
}

TEST_F(Library, AFailedLaunchThrowsAndLeavesNothingInFlightOrAllocated) {
  PinnedVector<int> values(4 * 256);
  Job job{values.size()};
  const auto handle = job.in_out("values", values);
  bool broken = false;
  job.on_gpu([&](const Chunk& chunk) {
    const unsigned threads = broken && chunk.end == values.size() ? 100'000 : 256;
    slow_increment<<<1, threads, 0, chunk.stream>>>(chunk[handle], chunk.begin);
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
