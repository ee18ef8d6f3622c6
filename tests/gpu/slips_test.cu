#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include <gmock/gmock.h>
#include <sys/mman.h>

#include "gpu/gpu_fixture.hpp"
#include "overlap/overlap.hpp"
#include "runtime/delay.hpp"
#include "runtime/driver.hpp"
#include "runtime/resources.hpp"

namespace overlap {
namespace {

// What tests/fake_cuda assumes of CUDA, on the real one.

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t count = 4'000'003;

__global__ void add_earlier(const int* in, int* out, std::size_t begin, std::size_t end,
                            std::size_t back) {
  const std::size_t i = begin + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < end) out[i] = in[i] + in[i >= back ? i - back : 0];
}

__global__ void look_up(int* pixels, const int* palette, std::size_t begin, std::size_t end) {
  const std::size_t i = begin + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < end) pixels[i] = palette[pixels[i]];
}

unsigned blocks_for(const Chunk& chunk) { return ceil_div<std::size_t>(chunk.size(), 256); }

class Slips : public test::OnGpu {
 protected:
  static std::vector<RunOptions> every_way() {
    std::vector<RunOptions> all{{}};
    for (const Strategy strategy : strategy_names.values()) all.push_back({strategy, 8});
    return all;
  }

  /// out[i] = in[i] + in[i - back]
  static Job adding(std::span<const int> in, std::span<int> out, std::size_t back = 0,
                    std::optional<cudaStream_t> stream = {}) {
    Job job{out.size()};
    const auto x = job.in("x", in);
    const auto y = job.out("y", out);
    job.on_gpu([=](const Chunk& chunk) {
      add_earlier<<<blocks_for(chunk), 256, 0, stream.value_or(chunk.stream)>>>(
          chunk[x], chunk[y], chunk.begin, chunk.end, back);
    });
    return job;
  }

  static bool is_all(std::span<const int> values, int value) {
    return std::ranges::count(values, value) == std::ssize(values);
  }
};

TEST_F(Slips, ARunFollowsEarlierWorkAsCudaMemcpyWould) {
  PinnedVector<int> in(count);
  PinnedVector<int> out(count);
  const runtime::DeviceMemory source = runtime::allocate_device(4_B * count);
  const runtime::Stream blocking = runtime::make_stream(cudaStreamDefault);
  int byte = 0;
  for (const RunOptions& options : every_way()) {
    Runner runner{adding(in, out), options};
    runner.run();
    for (cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread, blocking.get()}) {
      runtime::launch_delay(stream, Seconds{0.01});
      OVERLAP_CUDA(cudaMemsetAsync(source.get(), ++byte, 4 * count, stream));
      OVERLAP_CUDA(cudaMemcpyAsync(in.data(), source.get(), 4 * count, cudaMemcpyDefault, stream));
      runner.run();
      EXPECT_TRUE(is_all(out, 2 * byte * 0x01010101)) << stream;
    }
  }
}

TEST_F(Slips, ALaunchOnAnotherStreamIsRightAndCheckNamesIt) {
  PinnedVector<int> in(count);
  PinnedVector<int> out(count);
  const runtime::Stream own = runtime::make_stream();
  int value = 0;
  for (cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread, own.get()}) {
    for (const RunOptions& options : every_way()) {
      Runner runner{adding(in, out, 0, stream), options};
      for (int run = 0; run < 3; ++run) {
        std::ranges::fill(in, ++value);
        runner.run();
        EXPECT_TRUE(is_all(out, 2 * value)) << stream;
      }
    }
    EXPECT_THAT([&] { check(adding(in, out, 0, stream)); },
                ThrowsMessage<InputError>(HasSubstr("not on chunk.stream")));
  }
}

TEST_F(Slips, ASecondKernelOnTheLegacyStreamKeepsItsPlace) {
  PinnedVector<int> in(count, 1);
  PinnedVector<int> out(count);
  Job job{count};
  const auto x = job.in("x", in);
  const auto y = job.out("y", out);
  job.on_gpu([=](const Chunk& chunk) {
    add_earlier<<<blocks_for(chunk), 256, 0, chunk.stream>>>(chunk[x], chunk[y], chunk.begin,
                                                             chunk.end, 0);
    add_earlier<<<blocks_for(chunk), 256>>>(chunk[y], chunk[y], chunk.begin, chunk.end, 0);
  });
  for (const RunOptions& options : every_way()) {
    std::ranges::fill(out, 0);
    Runner runner{job, options};
    runner.run();
    EXPECT_TRUE(is_all(out, 4));
  }
}

TEST_F(Slips, AHandledErrorIsNotBlamedOnTheRun) {
  PinnedVector<int> in(count, 1);
  PinnedVector<int> out(count);
  Runner runner{adding(in, out)};
  for (int run = 0; run < 2; ++run) {
    void* memory = nullptr;
    ASSERT_EQ(cudaMalloc(&memory, std::size_t{1} << 50U), cudaErrorMemoryAllocation);
    runner.run();
  }
  EXPECT_TRUE(is_all(out, 2));
  EXPECT_THAT(runner.choice().warnings, testing::Not(testing::Contains(HasSubstr("chunk.stream"))));
}

TEST_F(Slips, AnInPlaceLookUpNeverSeesItsOwnResults) {
  PinnedVector<int> pixels(count, 3);
  const PinnedVector<int> palette(256, 2'000'000'000);
  Job job{count};
  const auto p = job.in_out("pixels", pixels);
  const auto colours = job.in("palette", palette, whole());
  job.on_gpu([=](const Chunk& chunk) {
    look_up<<<blocks_for(chunk), 256, 0, chunk.stream>>>(chunk[p], chunk[colours], chunk.begin,
                                                         chunk.end);
  });
  job.on_cpu([=](const Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) chunk[p][i] = chunk[colours][chunk[p][i]];
  });
  EXPECT_THAT(bench(job, "palette", {}, {.chunks = 4}),
              testing::Each(testing::Field(&SweptCase::fault, "")));
  Runner{job}.run();
  EXPECT_TRUE(is_all(pixels, 2'000'000'000));
}

TEST_F(Slips, BenchSaysWhichHaloToDeclare) {
  std::vector<int> in(count);
  std::iota(in.begin(), in.end(), 0);
  std::vector<int> out(count);
  EXPECT_THAT([&] { bench(adding(in, out, 4096), "lag"); },
              ThrowsMessage<InputError>(HasSubstr("halo(4096, 0)")));
  check(adding(in, out));
}

TEST_F(Slips, AnArrayThatIsRegisteredInPiecesIsRight) {
  const std::vector<int> in(count, 1);
  std::vector<int> out(count);
  for (const std::size_t gap : {0, 1'000'000}) {
    // At a page's edge, so that the two share none.
    const std::size_t cut =
        1'048'576 - reinterpret_cast<std::uintptr_t>(out.data()) % 4096 / sizeof(int);
    const Registration first{std::span{out}.first(cut)};
    const Registration second{std::span{out}.subspan(cut + gap)};
    std::ranges::fill(out, 0);
    Runner{adding(in, out)}.run();
    EXPECT_TRUE(is_all(out, 2));
  }
}

TEST_F(Slips, AReadOnlyMappingIsRegisteredAsAnInput) {
  int supported = 0;
  OVERLAP_CUDA(cudaDeviceGetAttribute(&supported, cudaDevAttrHostRegisterReadOnlySupported, 0));
  if (supported == 0) GTEST_SKIP() << "the device cannot register read-only memory";
  void* const memory =
      mmap(nullptr, 4 * count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::span in{static_cast<int*>(memory), count};
  std::ranges::fill(in, 4);
  ASSERT_EQ(mprotect(memory, 4 * count, PROT_READ), 0);
  {
    const Registration pinned{std::span<const int>{in}};
    PinnedVector<int> out(count);
    Runner{adding(in, out), {Strategy::Implicit}}.run();
    EXPECT_TRUE(is_all(out, 8));
    EXPECT_THAT([&] { Runner{adding(out, in)}.run(); },
                ThrowsMessage<InputError>(HasSubstr("read-only")));
  }
  munmap(memory, 4 * count);
}

TEST_F(Slips, AThreadCanUseAGpusContextAndGoBackToNone) {
  std::thread{[] {
    ASSERT_EQ(runtime::current_context(), nullptr);
    runtime::set_current_context(runtime::primary_context(0));
    EXPECT_EQ(runtime::current_gpu(), 0);
    runtime::allocate_device(1_MB);
    runtime::set_current_context(nullptr);
    static_cast<void>(Job{1});
    static_cast<void>(cudaGetLastError());
    EXPECT_EQ(runtime::current_context(), nullptr) << "describing a job opens nothing";
  }}.join();
}

}  // namespace

}  // namespace overlap
