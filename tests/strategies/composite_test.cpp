#include "plan/composite.hpp"

#include <gmock/gmock.h>

#include "kernels/sequences/sequences.hpp"
#include "kernels/spmv/spmv.hpp"
#include "plan/checker.hpp"
#include "plan/sketch.hpp"
#include "strategies/strategy.hpp"
#include "support/copied.hpp"
#include "support/random_sequence.hpp"
#include "support/suite_samples.hpp"

namespace overlap {
namespace {

using enum Direction;
using test::blend;
using test::copied;
using test::lettered;
using testing::HasSubstr;
using testing::Optional;

constexpr Bytes one_buffer{test::sequence_words * sizeof(test::Blend::Word)};

plan::Plan proved(Strategy strategy, const Problem& problem, const strategies::PlanOptions& options,
                  std::uint64_t seed = 1) {
  plan::Plan plan = strategies::make_plan(strategy, problem, options);
  EXPECT_EQ(plan::find_hazard(problem, plan), std::nullopt);
  EXPECT_EQ(plan::replay_on_host(problem, plan, seed), std::nullopt);
  return plan;
}

std::vector<std::size_t> tasks_in_order(const plan::Plan& plan) {
  std::vector<std::size_t> tasks;
  for (const plan::Operation& operation : plan.operations) {
    if (std::holds_alternative<Launch>(operation.action)) tasks.push_back(operation.task);
  }
  return tasks;
}

TEST(Sequences, RandomOnesAreRightOnAnyDevicesAndUnderAnyBudget) {
  std::mt19937_64 random{11};
  std::size_t in_arenas = 0;
  for (int trial = 0; trial < 80 && !HasFailure(); ++trial) {
    const plan::Composite sequence = test::random_sequence(random);
    strategies::PlanOptions options{
        1 + random() % 9, 1 + random() % 8, {10_GBps}, one_buffer * (random() % 6)};
    for (std::size_t more = random() % 3; more > 0; --more) {
      options.shares.push_back(static_cast<double>(random() % 4));
    }
    for (const Strategy strategy : strategy_names.values()) {
      SCOPED_TRACE(testing::Message() << "trial " << trial << ", " << strategy_names[strategy]);
      const plan::Plan plan = proved(strategy, sequence, options, random());
      in_arenas += plan.arena ? 1 : 0;
      if (options.budget >= one_buffer * 3) {
        EXPECT_LE(plan.device_memory(), options.budget);
      }
    }
  }
  EXPECT_GT(in_arenas, 100U);
}

TEST(Sequences, TheCheckerMissesNoDroppedWaitThatTheReplayExposes) {
  std::mt19937_64 random{12};
  std::size_t exposed = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const plan::Composite sequence = test::random_sequence(random);
    strategies::PlanOptions options{.chunks = 2, .budget = one_buffer * (trial % 2) * 3};
    options.shares.resize(1 + trial % 3, 1);
    const plan::Plan plan = strategies::make_plan(Strategy::Streams, sequence, options);
    for (plan::OperationId id = 0; id < plan.operations.size(); ++id) {
      if (plan.operations[id].waits.empty()) continue;
      plan::Plan broken = plan;
      broken.operations[id].waits.pop_back();
      if (!plan::replay_on_host(sequence, broken, random())) continue;
      EXPECT_THAT(plan::find_hazard(sequence, broken), Optional(HasSubstr("without waiting")))
          << trial;
      ++exposed;
    }
  }
  EXPECT_GT(exposed, 100U);
}

TEST(Sequences, TheCheckerCatchesAStaleCopy) {
  plan::Composite::Task host = blend({0});
  host.on_host = true;
  const plan::Composite sequence{lettered({In, Out, Out}), {blend({0, 1}), host, blend({0, 2})}};
  plan::Plan plan = proved(Strategy::Explicit, sequence, {});
  std::erase_if(plan.operations, [](const plan::Operation& operation) {
    const plan::Copy* copy = std::get_if<plan::Copy>(&operation.action);
    return copy != nullptr && copy->rewritten;
  });
  EXPECT_THAT(plan::find_hazard(sequence, plan),
              Optional(HasSubstr("of a, and finds another version")));
}

TEST(Sequences, SendNothingTwiceAndBringBackOnlyWhatIsAskedFor) {
  const plan::Composite sequence{lettered({In, Intermediate, Out}),
                                 {blend({0, 1}, 5), blend({1, 2}), blend({0, 1, 2}, 5)}};
  for (const Strategy strategy : {Strategy::Explicit, Strategy::Streams, Strategy::Hybrid}) {
    const Volume volume = copied(proved(strategy, sequence, {.chunks = 4}));
    EXPECT_EQ(volume.in, one_buffer);
    EXPECT_EQ(volume.out, one_buffer);
  }
  EXPECT_EQ(plan::bytes_apart(sequence), one_buffer * 7);
}

TEST(Sequences, AChunkGoesThroughEveryKernelBeforeTheNextChunk) {
  const auto order = [](std::size_t reach) {
    const plan::Composite sequence{lettered({In, Intermediate, Out}),
                                   {blend({0, 1}), blend({1, 2}, reach)}};
    return tasks_in_order(proved(Strategy::Streams, sequence, {.chunks = 3}));
  };
  EXPECT_THAT(order(0), testing::ElementsAre(0, 1, 0, 1, 0, 1));
  EXPECT_THAT(order(4), testing::ElementsAre(0, 0, 1, 0, 1, 1));
  EXPECT_THAT(order(test::sequence_words), testing::ElementsAre(0, 0, 0, 1, 1, 1));
}

TEST(Sequences, AHostWriteSendsJustItsRegionAgain) {
  const plan::Composite::Task host{
      "host", std::make_shared<test::Blend>(10, 0, 0), {{0, 400}}, true};
  const plan::Composite sequence{lettered({In, Out, Out}), {blend({0, 1}), host, blend({0, 2})}};
  EXPECT_EQ(copied(proved(Strategy::Streams, sequence, {.chunks = 4})).in, one_buffer + 40_B);
}

TEST(Sequences, UnderABudgetWhatIsNeededLastIsEvicted) {
  // There is room for the output and two inputs. When c comes, b has been used more lately than a.
  const plan::Composite sequence{
      lettered({In, In, In, Out}),
      {blend({0, 3}), blend({1, 3}), blend({2, 3}), blend({0, 3}), blend({1, 3})}};
  const plan::Plan plan =
      proved(Strategy::Streams, sequence, {.chunks = 2, .budget = one_buffer * 3});
  EXPECT_EQ(plan.device_memory(), one_buffer * 3);
  EXPECT_EQ(copied(plan, 0).in, one_buffer);
  EXPECT_EQ(copied(plan, 1).in, one_buffer * 2);
  EXPECT_EQ(copied(plan).out, one_buffer);
}

TEST(Sequences, AnEvictedIntermediateIsSavedOnlyIfItIsReadAgain) {
  const auto saved = [](BufferId last_input) {
    const plan::Composite sequence{lettered({In, In, Intermediate, Out}),
                                   {blend({0, 2}), blend({1, 3}), blend({last_input, 3})}};
    return copied(proved(Strategy::Streams, sequence, {.budget = one_buffer * 2}), 2).out;
  };
  EXPECT_EQ(saved(2), one_buffer);
  EXPECT_EQ(saved(1), Bytes{});
}

TEST(Sequences, AMistakeNamesTheBuffer) {
  const auto refusal = [](const std::vector<Direction>& directions) {
    return [=] { plan::Composite{lettered(directions), {blend({0, 1})}}; };
  };
  using testing::ThrowsMessage;
  EXPECT_THAT(refusal({Intermediate, Out}), ThrowsMessage<InputError>(HasSubstr("reads a before")));
  EXPECT_THAT(refusal({In, Out, Out}), ThrowsMessage<InputError>(HasSubstr("c is wanted")));
}

TEST(Sequences, TheSuitesAreRightAndSendTheirInputsOnce) {
  for (const auto& [name, size] :
       {std::pair{"state-buoydiff", kernels::Dimensions{37, 11, 6}},
        std::pair{"power-iteration", kernels::Dimensions{700, 700, 9}}}) {
    const plan::Composite sequence = kernels::find_sequence(name).make(size, {});
    for (const Strategy strategy : strategy_names.values())
      proved(strategy, sequence, {.chunks = 3});
    const Volume moved = copied(strategies::make_plan(Strategy::Streams, sequence, {.chunks = 3}));
    EXPECT_EQ(moved.in, Volume::of(sequence.buffers()).in);
    EXPECT_EQ(moved.out, Volume::of(sequence.buffers()).out);
  }
}

TEST(Sequences, AKernelWithNothingToOverlapIsNotCutUp) {
  const plan::Composite sequence =
      kernels::find_sequence("power-iteration").make({2000, 2000, 9}, {});
  EXPECT_EQ(
      tasks_in_order(strategies::make_plan(Strategy::Streams, sequence, {.chunks = 4})).size(),
      4U + 99);
}

TEST(Jobs, RunInTheOrderGiven) {
  const plan::Composite mix = kernels::mix_of(
      std::vector<kernels::KernelRun>{{&kernels::find_kernel("matmul"), {70, 40, 9}},
                                      {&kernels::find_kernel("state"), {30, 9, 5}},
                                      {&kernels::find_kernel("convolution"), {50, 70, 3}}},
      {});
  for (const Strategy strategy : strategy_names.values()) {
    std::vector order = tasks_in_order(proved(strategy, mix, {.chunks = 2, .order = {2, 0, 1}}));
    order.erase(std::ranges::unique(order).begin(), order.end());
    EXPECT_THAT(order, testing::ElementsAre(2, 0, 1));
  }
}

TEST(Split, EveryKernelPassesTheHostCheckerOnSeveralDevices) {
  std::mt19937_64 random{13};
  for (const kernels::SuiteKernel& kernel : kernels::suite()) {
    const auto problem = kernel.make(test::draw_size(kernel, random), {});
    for (const Strategy strategy : strategy_names.values()) {
      SCOPED_TRACE(testing::Message() << kernel.name << ", " << strategy_names[strategy]);
      proved(strategy, *problem,
             {1 + random() % 9, 8, {10_GBps}, Bytes{random() % 2}, {}, {0.5, 0.2, 0.3}});
    }
  }
}

TEST(Split, EachDeviceGetsItsBlockAndRoomForNoMore) {
  const plan::Sketch sketch{{{"in", 128_MB, In}, {"table", 1_MB, In, true}, {"out", 128_MB, Out}}};
  const plan::Plan plan =
      strategies::make_plan(Strategy::Streams, sketch, {.chunks = 8, .shares = {0.75, 0.25}});
  EXPECT_EQ(plan::find_hazard(sketch, plan), std::nullopt);
  std::vector<Bytes> sent(2);
  for (const plan::Operation& operation : plan.operations) {
    const plan::Copy* copy = std::get_if<plan::Copy>(&operation.action);
    if (copy != nullptr && copy->direction == plan::BusDirection::H2D)
      sent[operation.device] += copy->region.size();
  }
  EXPECT_NEAR(sent[0].real(), 97e6, 1e3);
  EXPECT_NEAR(sent[1].real(), 33e6, 1e3);
  EXPECT_NEAR(plan.device_memory().real(), 193e6, 1e3);
}

TEST(Split, ChunksThatEachReadAllThatManyWroteFollowThemAll) {
  const plan::Composite sequence{lettered({InOut, Intermediate}),
                                 {blend({0, 1}), blend({1, 0}, test::sequence_words),
                                  blend({0, 1}, test::sequence_words), blend({1, 0}, 100)}};
  for (const std::size_t streams : {2, 8}) {
    for (const std::vector<double>& shares : {std::vector{1.0}, {0.5, 0.5}})
      proved(Strategy::Streams, sequence, {.chunks = 40, .streams = streams, .shares = shares});
  }
}

TEST(Limit, APlanPastItIsRefusedWithTheMostChunksThatAreNot) {
  const plan::Composite sequence{lettered({In, Out}), std::vector(1000, blend({0, 1}))};
  EXPECT_EQ(strategies::size_of_plan(sequence, 10, 2), 60'000U);
  EXPECT_THAT([&] { strategies::make_plan(Strategy::Streams, sequence, {.chunks = 2667}); },
              testing::ThrowsMessage<InputError>(HasSubstr("at most 2666 chunks")));
  EXPECT_NO_THROW(strategies::require_plannable(Strategy::Streams, sequence, 2666, 1));
  EXPECT_NO_THROW(strategies::require_plannable(Strategy::Explicit, sequence, 65536, 1));
  EXPECT_EQ(strategies::chunk_counts_for(sequence, {}, 32, 8).back(), 64U);
}

}  // namespace
}  // namespace overlap
