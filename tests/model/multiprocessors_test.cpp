// Thin launches: where their blocks land, and what the outline says of them.

#include "model/multiprocessors.hpp"

#include <random>

#include <gtest/gtest.h>

#include "kernels/synthetic/synthetic.hpp"
#include "support/ideal_bus.hpp"
#include "support/steps.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;
using test::milliseconds;

/// Blocks of 10 ms, on a GPU of ten multiprocessors.
model::Step thin(std::size_t blocks, std::size_t stream = 0) {
  model::Step step = test::launch(10ms, stream);
  step.grid = {blocks, 10};
  step.block_time = 10ms;
  step.share = static_cast<double>(blocks) / 10;
  return step;
}

/// Four launches that two layers of blocks could hold.
double time_if_the_last_starts_at(Seconds start) {
  model::Outline steps{{}, {thin(5, 0), thin(5, 1), thin(5, 2), thin(5, 3)}};
  steps.steps[1].not_before = 2ms;
  steps.steps[2].not_before = 4ms;
  steps.steps[3].not_before = start;
  return test::predict(test::ideal_bus(1_GBps, 1_GBps), steps);
}

TEST(ThinLaunches, FillTheEmptiestMultiprocessorsFirst) {
  EXPECT_NEAR(time_if_the_last_starts_at(6ms), 22, 1e-9);
}

TEST(ThinLaunches, CanLandBehindABlockThatHasJustBegun) {
  EXPECT_NEAR(time_if_the_last_starts_at(11ms), 30, 1e-9);
  EXPECT_NEAR(time_if_the_last_starts_at(13ms), 23, 1e-9);
}

TEST(ThinLaunches, OverlapTheirLatencyWithOlderBlocks) {
  model::Step step = thin(10);
  step.block_time = 4ms;
  model::Multiprocessors gpu;
  EXPECT_NEAR(milliseconds(gpu.place(step, {})), 10, 1e-9);
  EXPECT_NEAR(milliseconds(gpu.place(step, {})), 14, 1e-9);
}

TEST(ThinLaunches, ThatStartTogetherTakeWholeLayers) {
  std::mt19937_64 random{3};
  for (int trial = 0; trial < 200; ++trial) {
    model::Multiprocessors gpu;
    std::size_t blocks = 0;
    Seconds last{};
    for (std::size_t launches = 1 + random() % 8; launches > 0; --launches) {
      const model::Step step = thin(1 + random() % 10);
      blocks += step.grid.blocks;
      last = std::max(last, gpu.place(step, {}));
    }
    EXPECT_NEAR(last / 10ms, ceil_div<std::size_t>(blocks, 10), 1e-9) << trial;
  }
}

/// The first of four launches that each took 10 ms alone.
model::Step outlined(std::size_t tiles, Seconds together) {
  const kernels::Synthetic work{{tiles, {{Direction::In, 256}, {Direction::Out, 256}}},
                                {.multiprocessors = 10}};
  const plan::Plan plan = strategies::make_plan(Strategy::Streams, work, {.chunks = 4});
  const model::Outline steps =
      model::outline(work, plan, {{std::vector<Seconds>(4, 10ms), {}, together}});
  return *std::ranges::find(steps.steps, model::StepKind::Launch, &model::Step::kind);
}

TEST(ThinLaunches, TakeTheirBlocksTimeFromALayerSideBySide) {
  const model::Step busy = outlined(16, 21ms);
  EXPECT_EQ(busy.grid.blocks, 4U);
  EXPECT_NEAR(milliseconds(busy.block_time), 10, 1e-9);
  EXPECT_NEAR(busy.share, 0.4, 1e-9);

  const model::Step waiting = outlined(16, 12ms);
  EXPECT_NEAR(milliseconds(waiting.block_time), 6, 1e-9);
  EXPECT_NEAR(waiting.share, 0.24, 1e-9);
}

TEST(ThinLaunches, AreNotThoseThatAreWiderThanTheGpuOrGainNothingSideBySide) {
  EXPECT_FALSE(outlined(44, 30ms).grid.thin());
  EXPECT_FALSE(outlined(16, 41ms).grid.thin());
}

}  // namespace
}  // namespace overlap
