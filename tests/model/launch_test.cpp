// How the timeline model treats launches: alone on mapped memory, and beside each other.

#include <random>

#include <gmock/gmock.h>

#include "model/concurrency.hpp"
#include "support/ideal_bus.hpp"
#include "support/steps.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;
using test::ideal_bus;
using test::launch;
using test::milliseconds;
using test::predict;

model::Step mapped(Traffic loads, Seconds alone, Traffic stores = {}, double rounds = 0) {
  model::Step step = launch(alone, 0);
  step.loads = loads;
  step.stores = stores;
  step.waves = rounds;
  return step;
}

class MappedLaunch : public testing::Test {
 protected:
  [[nodiscard]] double time_of(const model::Step& step) const {
    return predict(profile, {{}, {step}});
  }

  model::Profile profile = ideal_bus(40_GBps, 40_GBps);
};

TEST_F(MappedLaunch, PaysForItsPatternOfAccess) {
  profile.mapped_mixes = {{25_GBps, 25_GBps}};
  profile.misaligned.h2d = 10_GBps;
  profile.gathers_per_second = 1e8;
  EXPECT_NEAR(time_of(mapped({100_MB}, 1us)), 2.5, 1e-9);
  EXPECT_NEAR(time_of(mapped({.misaligned = 100_MB}, 1us)), 10, 1e-9);
  EXPECT_NEAR(time_of(mapped({.gathers = 1'000'000}, 1us)), 10, 1e-9);
  EXPECT_NEAR(time_of(mapped({100_MB}, 1us, {100_MB})), 4, 1e-9);
}

TEST_F(MappedLaunch, OverlapsLittleInOneRoundAndMoreWithEachFurtherOne) {
  const auto time_in = [&](double rounds) { return time_of(mapped({80_MB}, 1ms, {}, rounds)); };
  EXPECT_NEAR(time_in(1), 3, 1e-9);
  EXPECT_NEAR(time_in(4), 2.25, 1e-9);
  EXPECT_NEAR(time_in(1000), 2.001, 1e-9);
}

TEST_F(MappedLaunch, StoresAfterItsFirstLayerOfBlocks) {
  model::Step step = mapped({}, 1ms, {400_MB}, 1);
  EXPECT_NEAR(time_of(step), 11, 1e-9);
  step.high_occupancy = true;
  EXPECT_NEAR(time_of(step), 10.25, 1e-9);
  step.blocks_per_sm = 8;
  EXPECT_NEAR(time_of(step), 10.125, 1e-9);
}

TEST_F(MappedLaunch, LosesOverlapAsLoadsAndComputeComeToABalance) {
  profile.lockstep_loss = 0.2;
  EXPECT_NEAR(time_of(mapped({40_MB}, 1ms)), 1.2, 1e-9);
  EXPECT_NEAR(time_of(mapped({400_MB}, 1ms)), 10.02, 1e-9);
}

TEST_F(MappedLaunch, HidesItsConvoysBehindLongerCompute) {
  profile.lockstep_loss = 0.2;
  EXPECT_NEAR(time_of(mapped({40_MB}, 1100us)), 1 + 0.2 / 1.1, 1e-9);
  EXPECT_NEAR(time_of(mapped({40_MB}, 1300us)), 1.3, 1e-9);
}

TEST_F(MappedLaunch, KeepsACrowdInConvoyOnlyWithNarrowBatches) {
  profile.lockstep_loss = 0.2;
  const auto time_with = [&](double narrow_batches) {
    model::Step step = mapped({40_MB}, 1ms);
    step.high_occupancy = true;
    step.narrow_batches = narrow_batches;
    return time_of(step);
  };
  EXPECT_NEAR(time_with(0.5), 1, 1e-9);
  EXPECT_NEAR(time_with(1.5), 1.1, 1e-9);
  EXPECT_NEAR(time_with(5), 1.2, 1e-9);
}

TEST_F(MappedLaunch, LosesOneRoundToItsFirstConvoyHoweverLongItRuns) {
  const auto rounds_lost = [&](std::size_t rounds, Seconds compute) {
    const model::Step step =
        mapped({40_MB * rounds}, compute * rounds, {}, static_cast<double>(rounds));
    return time_of(step) - static_cast<double>(rounds);
  };
  EXPECT_NEAR(rounds_lost(10, 1ms), 2, 1e-9);
  EXPECT_NEAR(rounds_lost(100, 1ms), 2, 1e-9);
  EXPECT_NEAR(rounds_lost(100, 500us), 0.5, 1e-9);  // only the last round's compute
}

TEST_F(MappedLaunch, FormsNoConvoyWhileItWaitsForTheBus) {
  profile.lockstep_loss = 0.2;
  EXPECT_NEAR(time_of(mapped({40_MB}, 1ms, {80_MB})), 2, 1e-9);
  profile.mapped_mixes = {{25_GBps, 25_GBps}};
  EXPECT_NEAR(time_of(mapped({40_MB}, 1ms, {40_MB})), 1.6, 1e-9);
}

TEST_F(MappedLaunch, StartsInNoConvoyIfItsStoresMakeTheBusMuchSlowerThanCompute) {
  profile.mapped_mixes = {{25_GBps, 25_GBps}};
  // A round of loads, two of compute and half a round of stores run by themselves.
  EXPECT_NEAR(time_of(mapped({400_MB}, 10ms, {400_MB}, 10)), 3.5 + 9 * 1.6, 1e-9);
}

TEST_F(MappedLaunch, StallsWhatItUsesIfItStartsBesideAnother) {
  profile.launch_stall = 100us;
  const auto time_of_three = [&](model::Step step, bool side_by_side) {
    step.share = step.loads || step.stores ? 0.1 : 1;
    model::Outline steps{{}, std::vector(3, step)};
    for (std::size_t i = 0; side_by_side && i < 3; ++i) steps.steps[i].stream = i;
    return predict(profile, steps);
  };
  for (const model::Step& step :
       {mapped({40_MB}, 1us), mapped({}, 1ms), mapped({}, 1us, {40_MB})}) {
    EXPECT_NEAR(time_of_three(step, false), 3, 1e-9);
    EXPECT_NEAR(time_of_three(step, true), 3.2, 1e-9);
  }
}

TEST_F(MappedLaunch, QueuesForLinesThatItsBlocksShare) {
  profile.line_queue = 50ns;
  model::Step step = mapped({40_MB}, 1us);
  step.queued_lines = 10'000;
  EXPECT_NEAR(time_of(step), 1.5, 1e-9);
  step.narrow_batches = 2;
  EXPECT_NEAR(time_of(step), 2.5, 1e-9);
}

TEST_F(MappedLaunch, TakesNoLessThanItsLongestPartAndNoMoreThanTheirSum) {
  std::mt19937_64 random{1};
  std::uniform_real_distribution share{0.0, 1.0};
  for (int trial = 0; trial < 2000; ++trial) {
    profile.high_occupancy_lockstep = share(random);
    profile.low_occupancy_lockstep = share(random);
    profile.lockstep_loss = share(random);
    const std::size_t loads = random() % 5;  // all in ms
    const std::size_t compute = 1 + random() % 5;
    const std::size_t stores = random() % 5;
    model::Step step = mapped({40_MB * loads}, 1ms * compute, {40_MB * stores}, 6 * share(random));
    step.blocks_per_sm = 8 * share(random) * step.waves;
    step.high_occupancy = trial % 2 == 0;
    step.narrow_batches = 4 * share(random);
    const double time = time_of(step);
    ASSERT_GE(time + 1e-9, static_cast<double>(std::max({loads, compute, stores}))) << trial;
    ASSERT_LE(time - 1e-9, static_cast<double>(loads + compute + stores)) << trial;
  }
}

TEST_F(MappedLaunch, GetsTheBusBeforeALaterOne) {
  model::Outline steps{{}, std::vector(2, mapped({}, 1us, {40_MB}))};
  steps.steps[1].stream = 1;
  for (model::Step& step : steps.steps) step.share = 0.1;
  const model::Timeline timeline = model::simulate(profile, steps);
  EXPECT_NEAR(milliseconds(timeline.steps[0].end), 1, 1e-9);
  EXPECT_NEAR(milliseconds(timeline.steps[1].end), 2, 1e-9);
}

TEST_F(MappedLaunch, KeepsLoadingBehindAnOlderOnesStores) {
  profile.mapped_mixes = {{20_GBps, 20_GBps}};
  profile.paths[model::Path::MappedRead].beside[model::Path::MappedWrite] = 4_GBps;
  model::Outline steps{{}, {mapped({}, 1us, {400_MB}), mapped({4_MB}, 1us)}};
  steps.steps[1].stream = 1;
  for (model::Step& step : steps.steps) step.share = 0.1;
  EXPECT_NEAR(milliseconds(model::simulate(profile, steps).steps[1].end), 1, 1e-9);
}

TEST_F(MappedLaunch, HidesTheWaitsForLaterBatchesBehindItsLoads) {
  profile.streams.first_load = 100us;
  const auto time_with = [&](Bytes loads) {
    model::Step step = mapped({loads}, 1ms, {}, 1);
    step.load_batches = 4;
    return time_of(step);
  };
  EXPECT_NEAR(time_with(4_MB), 1.4, 1e-9);
  EXPECT_NEAR(time_with(40_MB), 2.1, 1e-9);
}

TEST_F(MappedLaunch, WaitsForEveryRoundTripBeforeItsMainLoads) {
  profile.streams.first_load = 100us;
  const auto cost_of_two_more_trips = [&](bool crowded) {
    model::Step step = mapped({80_MB}, 1ms, {}, 2);
    step.high_occupancy = crowded;
    const double with_one = time_of(step);
    step.round_trips = 3;
    return time_of(step) - with_one;
  };
  EXPECT_NEAR(cost_of_two_more_trips(false), 0.2, 1e-9);
  EXPECT_NEAR(cost_of_two_more_trips(true), 0.2, 1e-9);
}

TEST(Crowding, APacedLaunchHoldsUpOnlyThoseThatShareItsPace) {
  const auto second_ends = [](double idle) {
    model::Outline steps{{}, {launch(10ms, 0), launch(1ms, 1)}};
    steps.steps[0].idle = 0.5;
    steps.steps[1].idle = idle;
    return milliseconds(model::simulate(ideal_bus(1_GBps, 1_GBps), steps).steps[1].end);
  };
  EXPECT_NEAR(second_ends(0), 2, 1e-9);
  EXPECT_NEAR(second_ends(0.5), 11, 1e-9);
}

TEST(Crowding, APacedLaunchIdlesForWhatItTakesBeyondAnUnpacedOne) {
  const plan::Sketch work = test::in_and_out(16_MB, 16_MB);
  plan::Plan plan = strategies::make_plan(Strategy::Hybrid, work, {.chunks = 4});
  // Each quarter computes for 1 ms, and the first three spread their stores over 4 ms.
  std::size_t seen = 0;
  for (plan::Operation& operation : plan.operations) {
    Launch* quarter = std::get_if<Launch>(&operation.action);
    if (quarter != nullptr && seen++ < 3) quarter->pace = 1_GBps;
  }
  const model::Outline steps = model::outline(work, plan, model::share_out(work, plan, 4ms));
  std::vector<double> idle;
  for (const model::Step& step : steps.steps) {
    if (step.kind == model::StepKind::Launch) idle.push_back(step.idle);
  }
  EXPECT_THAT(idle, testing::Pointwise(testing::DoubleNear(1e-3), {0.75, 0.75, 0.75, 0.0}));
}

TEST(Crowding, LaunchesRunSideBySideOnlyIfTheyLeaveRoom) {
  const auto time_with = [](double share) {
    model::Outline steps{{}, {launch(1ms, 0), launch(1ms, 1), launch(1ms, 2), launch(1ms, 3)}};
    for (model::Step& step : steps.steps) step.share = share;
    return predict(ideal_bus(1_GBps, 1_GBps), steps);
  };
  EXPECT_NEAR(time_with(1), 4, 1e-9);
  EXPECT_NEAR(time_with(0.5), 2, 1e-9);
  EXPECT_NEAR(time_with(0.25), 1, 1e-9);
}

TEST(Crowding, LaunchesThatGainNothingSideBySideFillTheGpu) {
  const std::vector<model::TimedLaunch> launches{{0, 1ms, 5}, {1, 1ms, 5}, {2, 1ms, 1}};
  EXPECT_THAT(model::infer_shares(launches, 3100us), testing::Each(1));
}

TEST(Crowding, TheSharesGiveBackTheTimeSideBySide) {
  std::mt19937_64 random{2};
  const model::Profile profile = ideal_bus(1_GBps, 1_GBps);
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t streams = 2 + random() % 5;
    const double share = static_cast<double>(1 + random() % 20) / 20;
    const std::size_t count = 2 + random() % 30;
    model::Outline steps;
    std::vector<model::TimedLaunch> launches;
    for (std::size_t i = 0; i < count; ++i) {
      steps.steps.emplace_back(launch(1ms, i % streams)).share = share;
      launches.push_back({i % streams, 1ms});
    }
    const Seconds together = model::simulate(profile, steps).total;

    const std::vector<double> shares = model::infer_shares(launches, together);
    for (std::size_t i = 0; i < count; ++i) steps.steps[i].share = shares[i];
    EXPECT_NEAR(model::simulate(profile, steps).total / together, 1, 0.01) << trial;
  }
}

}  // namespace
}  // namespace overlap
