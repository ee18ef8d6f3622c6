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

TEST(Timeline, MisalignedStoresStarveTheCopyAtALowerPace) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.misaligned.d2h = 40_GBps;
  profile.paths[model::Path::H2D].beside[model::Path::MappedWrite] = 4_GBps;
  profile.paced_stores = {{20_GBps, {40_GBps, 20_GBps}}, {40_GBps, {8_GBps, 40_GBps}}};
  const auto share_kept = [&](Traffic stores) {
    model::Step writer = launch(2s, 1);
    writer.stores = stores;
    return 10ms / model::simulate(profile, {{}, {copy(model::StepKind::H2D, 400_MB, 0), writer}})
                      .steps[0]
                      .end;
  };
  EXPECT_NEAR(share_kept({.misaligned = 40_GB}), 1, 1e-6);
  profile.misaligned_pressure = {{4_MB, 1}, {4_GB, 2}};
  EXPECT_NEAR(share_kept({.aligned = 40_GB}), 1, 1e-6);
  EXPECT_NEAR(share_kept({30_GB, 10_GB}), 0.6, 1e-6);
  EXPECT_NEAR(share_kept({.misaligned = 40_GB}), 0.2, 1e-6);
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

TEST(Timeline, StoresStarveTheCopyOnlyAsFarAsARoundOfThemCanQueue) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.paths[model::Path::H2D].beside[model::Path::MappedWrite] = 4_GBps;
  profile.paths[model::Path::MappedWrite].queueing = 100us;
  profile.paced_stores = {{36_GBps, {32_GBps, 36_GBps}}};
  const auto share_kept = [&](Seconds round_of_stores) {
    model::Step writer = launch(1us, 1);
    writer.loads = {Bytes{128}};
    writer.stores = {40_GB};
    writer.waves = 1s / round_of_stores;
    const model::Outline steps{{}, {copy(model::StepKind::H2D, 400_MB, 0), writer}};
    return 10ms / model::simulate(profile, steps).steps[0].end;
  };
  EXPECT_NEAR(share_kept(400us), 0.1, 1e-3);
  EXPECT_NEAR(share_kept(50us), 0.4, 1e-3);
  EXPECT_NEAR(share_kept(5us), 0.8, 1e-3);  // as beside paced stores that nearly fill their path
}

TEST(Bus, ACopysSetUpWaitsNoLongerThanTheBacklogOfStores) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.paths[model::Path::MappedWrite].queueing = 100us;
  const model::Bus bus{profile, {40_MB, 40_MB}};
  EXPECT_DOUBLE_EQ(milliseconds(bus.grant({.stores = 2}).queueing), 0.1);
  EXPECT_DOUBLE_EQ(milliseconds(bus.grant({.stores = 2, .backlog = 30us}).queueing), 0.03);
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

TEST(Timeline, SharingAndMisalignmentDependOnTheVolume) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.duplex_copies = {{8_MB, 40_GBps, 40_GBps}, {800_MB, 20_GBps, 20_GBps}};
  profile.misaligned_sizes = {{4_MB, 40_GBps, 40_GBps}, {400_MB, 10_GBps, 10_GBps}};
  const auto both_ways = [&](Bytes size) {
    return predict(
        profile, {{}, {copy(model::StepKind::H2D, size, 0), copy(model::StepKind::D2H, size, 1)}});
  };
  EXPECT_NEAR(both_ways(4_MB), 0.1, 1e-9);
  EXPECT_NEAR(both_ways(40_MB), 4.0 / 3, 1e-9);
  EXPECT_NEAR(both_ways(400_MB), 20, 1e-9);

  const auto misaligned = [&](Bytes size) {
    model::Step step = launch(1us, 0);
    step.stores.misaligned = size;
    return predict(profile, {{}, {step}});
  };
  EXPECT_NEAR(misaligned(4_MB), 0.1, 1e-9);
  EXPECT_NEAR(misaligned(400_MB), 40, 1e-9);
}

TEST(Timeline, WhatIsUpdatedInPlaceIsReadBackFromTheHostsCache) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.duplex_copies = {{80_MB, 20_GBps, 20_GBps}};
  profile.in_place_copies = {{80_MB, 40_GBps, 40_GBps}, {800_MB, 20_GBps, 20_GBps}};
  profile.read_back = {{40_MB, 1.25}};
  const auto time_of = [&](std::size_t stream_out, Bytes in_place) {
    return predict(profile, {{},
                             {copy(model::StepKind::H2D, 40_MB, 0),
                              copy(model::StepKind::D2H, 40_MB, stream_out)},
                             in_place});
  };
  EXPECT_NEAR(time_of(1, {}), 2, 1e-9);
  EXPECT_NEAR(time_of(1, 20_MB), 4.0 / 3, 1e-9);
  EXPECT_NEAR(time_of(1, 40_MB), 1, 1e-9);
  EXPECT_NEAR(time_of(0, {}), 2, 1e-9);
  EXPECT_NEAR(time_of(0, 40_MB), 1.8, 1e-9);
  EXPECT_EQ(time_of(0, 900_MB), time_of(0, 40_MB));
}

TEST(Timeline, TheCacheHelpsALargerCopyInPlaceNoMoreThanASmallerOne) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.in_place_copies = {{8_MB, 20_GBps, 20_GBps}, {80_MB, 40_GBps, 20_GBps}};
  EXPECT_NEAR(profile.kept_in_duplex({40_MB, 40_MB}, 40_MB).h2d, 0.5, 1e-9);
}

TEST(Timeline, AFewMisalignedStoresCostMoreThanTheirShare) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.misaligned.d2h = 20_GBps;
  const auto time_of = [&](Bytes misaligned) {
    model::Step step = launch(1us, 0);
    step.stores = {Bytes{(320_MB).count() - misaligned.count()}, misaligned};
    return predict(profile, {{}, {step}});
  };
  EXPECT_NEAR(time_of(40_MB), 9, 1e-9);
  profile.sparse_misaligned_cost = 0.25;
  EXPECT_NEAR(time_of({}), 8, 1e-9);
  EXPECT_NEAR(time_of(20_MB), 9, 1e-9);
  EXPECT_NEAR(time_of(40_MB), 10, 1e-9);
  EXPECT_NEAR(time_of(180_MB), 13, 1e-9);
  EXPECT_NEAR(time_of(320_MB), 16, 1e-9);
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

TEST(Timeline, ACopysSetUpWaitsALittleBehindPacedStores) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.paced_queueing = 100us;
  model::Step writer = launch(10ms, 0);
  writer.stores = {200_MB};  // half of what the path carries
  model::Outline steps{{}, {writer}};
  steps.steps.resize(5, copy(model::StepKind::H2D, 40_MB, 1));
  steps.steps[1].not_before = 1ms;
  EXPECT_NEAR(milliseconds(model::simulate(profile, steps).steps[4].end), 5.2, 1e-9);
}

TEST(Timeline, NarrowPitchedCopiesAreSlower) {
  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
  profile.pitched_copies = {{100_B, 10_GBps, 10_GBps}, {4_KiB, 40_GBps, 40_GBps}};
  model::Step step = copy(model::StepKind::H2D, 10_MB, 0);
  step.rows = 100'000;
  EXPECT_NEAR(predict(profile, {{}, {step}}), 1, 1e-9);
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
