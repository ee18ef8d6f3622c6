#include "model/timeline.hpp"

#include <random>

#include <gtest/gtest.h>

#include "model/bus.hpp"
#include "model/classic.hpp"
#include "support/ideal_bus.hpp"
#include "support/steps.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;
using test::copy;
using test::ideal_bus;
using test::in_and_out;
using test::launch;
using test::milliseconds;
using test::outline_of;
using test::predict;

TEST(Classic, FollowsThePapersFormulas) {
  // H = 40, E = 8 and D = 20 ms, in four chunks.
  const plan::Sketch sketch = in_and_out(400_MB, 100_MB);
  const auto classic = [&](model::DeviceClass device, Strategy strategy) {
    return milliseconds(model::classic_time(ideal_bus(10_GBps, 5_GBps, device),
                                            outline_of(sketch, 8ms, strategy, {4}), 8ms));
  };
  EXPECT_NEAR(classic(model::DeviceClass::TwoEngines, Strategy::Explicit), 68, 1e-9);
  EXPECT_NEAR(classic(model::DeviceClass::TwoEngines, Strategy::Implicit), 40, 1e-9);
  EXPECT_NEAR(classic(model::DeviceClass::TwoEngines, Strategy::Streams), 47, 1e-9);
  EXPECT_NEAR(classic(model::DeviceClass::TwoEngines, Strategy::Hybrid), 45, 1e-9);
  EXPECT_NEAR(classic(model::DeviceClass::OneEngine, Strategy::Streams), 60, 1e-9);
  EXPECT_NEAR(classic(model::DeviceClass::ImplicitSync, Strategy::Streams), 62, 1e-9);
}

TEST(Classic, ChargesLatencyOnceAndAGapForEachFurtherCopy) {
  model::Profile profile = ideal_bus(10_GBps, 10_GBps);
  profile.paths[model::Path::H2D].fit = {1ms, 10_GBps, 100us};
  const plan::Sketch only_in{{{"in", 400_MB, Direction::In}}};
  EXPECT_NEAR(milliseconds(model::classic_time(
                  profile, outline_of(only_in, {}, Strategy::Streams, {8}), {})),
              41.7, 1e-9);
}

TEST(Timeline, EqualsTheClassicFormulasWithNoOverheadsOrContention) {
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 600; ++trial) {
    const model::DeviceClass device = model::device_class_names.values()[trial % 3];
    const model::Profile profile =
        ideal_bus(1_GBps * static_cast<double>(1 + random() % 60),
                  1_GBps * static_cast<double>(1 + random() % 60), device);
    const plan::Sketch sketch =
        in_and_out(1_MiB * (1 + random() % 500), 1_MiB * (1 + random() % 500));
    const Seconds kernel = 10us * (random() % 5000);
    const std::size_t chunks = std::size_t{1} << random() % 7;
    for (const Strategy strategy : strategy_names.values()) {
      const model::Outline steps = outline_of(sketch, kernel, strategy, {chunks});
      EXPECT_NEAR(
          model::simulate(profile, steps).total / model::classic_time(profile, steps, kernel), 1,
          1e-9)
          << "trial " << trial << ", " << strategy_names[strategy];
    }
  }
}

TEST(Timeline, RatesChangeAsTransfersStartAndEnd) {
  const model::Profile profile =
      model::assume_profile({40_GBps, 40_GBps, 20_GBps, 30_GBps, Seconds{}}).profile;
  // Out takes 1 ms at 30 GB/s. In moves 20 MB meanwhile, and its other 80 MB at 40 GB/s.
  const model::Timeline timeline = model::simulate(
      profile, {{}, {copy(model::StepKind::H2D, 100_MB, 0), copy(model::StepKind::D2H, 30_MB, 1)}});
  EXPECT_NEAR(milliseconds(timeline.steps[1].end), 1, 1e-9);
  EXPECT_NEAR(milliseconds(timeline.total), 3, 1e-9);
}

TEST(Timeline, UnpacedStoresStarveTheCopyAndPacedOnesDoNot) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.paths[model::Path::H2D].beside[model::Path::MappedWrite] = 4_GBps;
  profile.paced_stores = {{20_GBps, {40_GBps, 20_GBps}}};
  const auto time_with = [&](Seconds alone) {
    model::Step writer = launch(alone, 1);
    writer.stores = {40_MB};
    return predict(profile, {{}, {copy(model::StepKind::H2D, 80_MB, 0), writer}});
  };
  EXPECT_NEAR(time_with(1us), 2.9, 1e-9);
  EXPECT_NEAR(time_with(2ms), 2, 1e-9);
}

TEST(Timeline, StoresThatWaitForTheirLoadsDoNotStarveTheCopy) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.paths[model::Path::H2D].beside[model::Path::MappedWrite] = 4_GBps;
  profile.paced_stores = {{20_GBps, {40_GBps, 20_GBps}}};
  model::Step both = launch(1us, 1);
  both.loads = {40_MB};
  both.stores = {40_MB};
  // The loads and the copy halve each other, and the stores follow at 20 GB/s.
  EXPECT_NEAR(predict(profile, {{}, {copy(model::StepKind::H2D, 40_MB, 0), both}}), 2, 1e-6);
}

TEST(Timeline, ACopysSetUpWaitsBehindTheOtherDirection) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.paths[model::Path::D2H].queueing = 100us;
  model::Outline steps{{}, {copy(model::StepKind::D2H, 400_MB, 0)}};
  steps.steps.resize(5, copy(model::StepKind::H2D, 40_MB, 1));
  steps.steps[1].not_before = 1ms;
  EXPECT_NEAR(milliseconds(model::simulate(profile, steps).steps[4].end), 5.4, 1e-9);
  steps.steps[1].not_before = 20ms;
  EXPECT_NEAR(predict(profile, steps), 24, 1e-9);
}

TEST(Timeline, SharingDependsOnTheVolume) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.duplex_copies = {{8_MB, 40_GBps, 40_GBps}, {800_MB, 20_GBps, 20_GBps}};
  const auto both_ways = [&](Bytes size) {
    return predict(
        profile, {{}, {copy(model::StepKind::H2D, size, 0), copy(model::StepKind::D2H, size, 1)}});
  };
  EXPECT_NEAR(both_ways(4_MB), 0.1, 1e-9);
  EXPECT_NEAR(both_ways(40_MB), 4.0 / 3, 1e-9);
  EXPECT_NEAR(both_ways(400_MB), 20, 1e-9);
}

TEST(Timeline, TheHostPaysByTheByteForASmallCopyOnAnIdleStream) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.embedded_copy_limit = 20_KiB;
  profile.streams.enqueue_embedded = 1ms;
  profile.streams.setup_h2d = 2ms;
  const auto host_time = [&](Bytes size, Seconds call_between) {
    model::Step between = launch(1us, 1);
    between.extra_enqueue = call_between;
    const model::Step small = copy(model::StepKind::H2D, size, 0);
    return milliseconds(model::simulate(profile, {{}, {small, between, small}}).usage.host -
                        call_between);
  };
  EXPECT_NEAR(host_time(10_KiB, 0ms), 0.5, 1e-9);
  EXPECT_NEAR(host_time(20_KiB, 1ms), 1, 1e-9) << "the first copy is still under way";
  EXPECT_NEAR(host_time(20_KiB, 3ms), 2, 1e-9);
  EXPECT_NEAR(host_time(21_KiB, 3ms), 0, 1e-9);
}

TEST(Timeline, TheHostBoundsManyTinyChunksUnlessTheyAreAGraph) {
  model::Profile profile = ideal_bus(1000_GBps, 1000_GBps);
  profile.streams = {
      .enqueue_h2d = 2us, .enqueue_d2h = 2us, .enqueue_launch = 4us, .enqueue_event = 500ns};
  model::Outline steps = outline_of(in_and_out(100_B, 100_B), {}, Strategy::Streams, {100});
  EXPECT_NEAR(predict(profile, steps), 1, 1e-5);
  steps.submission = plan::Submission::Graph;
  EXPECT_LT(predict(profile, steps), 1e-5);
}

TEST(Timeline, ATinyCopyAfterALargeOneChangesEngines) {
  model::Profile profile = ideal_bus(1000_GBps, 1000_GBps);
  profile.inline_copy_limit = 1_KiB;
  profile.streams.engine_switch = 1ms;
  const auto time_with = [&](Bytes middle) {
    return predict(profile,
                   {{},
                    {copy(model::StepKind::H2D, 8_KiB, 0), copy(model::StepKind::H2D, middle, 0),
                     copy(model::StepKind::H2D, 8_KiB, 0)}});
  };
  EXPECT_NEAR(time_with(1_KiB), 1, 1e-3);
  EXPECT_NEAR(time_with(2_KiB), 0, 1e-3);
}

TEST(Timeline, ATinyCopyAfterAnEmbeddedOneDoesNotChangeEngines) {
  model::Profile profile = ideal_bus(1000_GBps, 1000_GBps);
  profile.inline_copy_limit = 1_KiB;
  profile.embedded_copy_limit = 24_KiB;
  profile.streams.engine_switch = 1ms;
  const auto time_after = [&](Bytes first) {
    return predict(
        profile,
        {{}, {copy(model::StepKind::H2D, first, 0), copy(model::StepKind::H2D, 1_KiB, 0)}});
  };
  EXPECT_NEAR(time_after(24_KiB), 0, 1e-3);
  EXPECT_NEAR(time_after(25_KiB), 1, 1e-3);
}

TEST(Timeline, PageableCopiesHoldTheHostAndStagedOnesDoNot) {
  // Both run at half of 20 GB/s here, so each direction takes 10 ms.
  const auto time_with = [](Memory memory,
                            model::DeviceClass device = model::DeviceClass::TwoEngines) {
    return predict(ideal_bus(20_GBps, 20_GBps, device),
                   outline_of(in_and_out(100_MB, 100_MB, memory), 10ms, Strategy::Streams, {8}));
  };
  EXPECT_NEAR(time_with(Memory::Pageable), 30, 1e-6);
  EXPECT_NEAR(time_with(Memory::Pageable, model::DeviceClass::ImplicitSync), 30, 1e-6);
  EXPECT_NEAR(time_with(Memory::Staged), 12.5, 1e-6);
}

TEST(Timeline, NoStepStartsBeforeThoseThatItFollows) {
  const model::Profile profile =
      model::assume_profile({40_GBps, 45_GBps, 22_GBps, 32_GBps, 7us}).profile;
  const model::Outline steps =
      outline_of(in_and_out(4_GB, 1_GB), 70ms, Strategy::Streams, {33'334});
  ASSERT_GT(steps.steps.size(), 100'000U);
  const model::Timeline timeline = model::simulate(profile, steps);
  std::vector<Seconds> stream_ends(8);
  for (std::size_t id = 0; id < steps.steps.size(); ++id) {
    const model::Step& step = steps.steps[id];
    ASSERT_GE(timeline.steps[id].start, stream_ends[step.stream]);
    for (const plan::OperationId awaited : step.waits)
      ASSERT_GE(timeline.steps[id].start, timeline.steps[awaited].end);
    stream_ends[step.stream] = timeline.steps[id].end;
  }
  EXPECT_GT(timeline.total, std::ranges::max(stream_ends));
}

}  // namespace
}  // namespace overlap
