#include "fake_cuda/fake_jobs.hpp"

namespace overlap::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// As a cuFFT plan is: good for one stream, one size and one work area, and not to be copied.
struct PretendPlan {
  StreamHandle stream;
  std::size_t size;
  std::span<std::byte> work_area;
  std::unique_ptr<int> factor = std::make_unique<int>(3);
};

class StreamState : public OnFakeCuda {
 protected:
  StreamState() {
    const auto in = job.in("from", from);
    const auto out = job.out("to", to);
    job.needs_scratch([](std::size_t items) { return 4 * items * sizeof(int); });
    const auto state = job.per_stream([this](const Chunk& chunk) {
      ++set_ups;
      return PretendPlan{chunk.stream, chunk.size(), chunk.scratch};
    });
    job.on_gpu([=, this](const Chunk& chunk) {
      const PretendPlan& plan = chunk[state];
      EXPECT_EQ(plan.stream, chunk.stream);
      EXPECT_EQ(plan.size, chunk.size());
      EXPECT_GE(plan.work_area.size(), 4 * chunk.size() * sizeof(int));
      std::size_t allocated = 0;
      for (const auto& [start, each] : cuda.allocations)
        allocated += each.type == cudaMemoryTypeDevice ? each.size : 0;
      most_allocated = std::max(most_allocated, allocated);
      // Two kernels, so that scratch that two streams shared would give wrong results.
      int* const held = reinterpret_cast<int*>(plan.work_area.data());
      cuda.launch(chunk.stream,
                  [&plan, held, x = chunk[in] + chunk.begin] { std::copy_n(x, plan.size, held); });
      cuda.launch(chunk.stream, [&plan, held, y = chunk[out] + chunk.begin] {
        for (std::size_t i = 0; i < plan.size; ++i) y[i] = *plan.factor * held[i];
      });
    });
  }

  PinnedVector<int> from = counting<PinnedVector<int>>(100'003);
  PinnedVector<int> to = PinnedVector<int>(from.size());
  Job job{from.size()};
  std::size_t set_ups = 0;
  std::size_t most_allocated = 0;
};

TEST_F(StreamState, IsSetUpAtMostThreeTimesWhateverThePlan) {
  for (const RunOptions& options : every_plan()) {
    std::ranges::fill(to, -1);
    set_ups = 0;
    Runner runner{job, options};
    for (int run = 0; run < 2; ++run) runner.run();
    EXPECT_TRUE(is_tripled(from, to));
    EXPECT_LE(set_ups, 3);
  }
}

TEST_F(StreamState, ScratchCountsTowardsTheBudget) {
  for (const Bytes budget : {100_KiB, 900_KiB, 2_MiB}) {
    most_allocated = 0;
    Runner runner{job, {.budget = budget}};
    runner.run();
    EXPECT_TRUE(is_tripled(from, to));
    EXPECT_LE(most_allocated, budget.count());
    EXPECT_LE(runner.choice().device_memory, budget);
  }
}

TEST_F(StreamState, ChunksInOrderPassOnARunningTotal) {
  Job sums{from.size()};
  std::ranges::fill(from, 1);
  const auto in = sums.in("from", from);
  const auto out = sums.out("to", to);
  sums.runs_in_order();
  sums.needs_scratch([](std::size_t) { return sizeof(int); });
  set_kernel(sums, [=](const Chunk& chunk) {
    return [x = chunk[in], y = chunk[out], total = reinterpret_cast<int*>(chunk.scratch.data())](
               std::size_t i) { y[i] = *total = (i == 0 ? -1 : *total) + x[i]; };
  });
  for (const RunOptions& options : every_plan()) {
    std::ranges::fill(to, -1);
    Runner{sums, options}.run();
    EXPECT_TRUE(to == counting<PinnedVector<int>>(to.size()));
  }
  EXPECT_THAT([&] { check(sums); }, ThrowsMessage<InputError>(HasSubstr("runs_in_order")));
  EXPECT_THAT([&] { Runner(sums, {.devices = {0, 0}}).run(); },
              ThrowsMessage<InputError>(HasSubstr("one device")));
}

}  // namespace
}  // namespace overlap::test
