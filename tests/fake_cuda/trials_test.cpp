#include "library/trials.hpp"

#include "fake_cuda/fake_jobs.hpp"

namespace overlap::test {
namespace {

using FirstRuns = OnFakeCuda;

TEST(Trials, FindAPlanThatIsClearlyFastestInFewRunsThoughTheHostSlowsSome) {
  std::mt19937 random{3};  // NOLINT(*-msc*): seeded
  for (int round = 0; round < 200; ++round) {
    std::vector<double> times{1, 1.05, 1.3, 20};
    std::ranges::shuffle(times, random);
    std::vector<int> runs(times.size());
    library::Trials trials{std::vector<Seconds>(times.size())};
    while (!trials.are_over()) {
      const std::size_t plan = trials.next();
      const double slowed = ++runs[plan] == 1 ? 1 + static_cast<double>(random() % 80) / 100 : 1;
      trials.add(plan, Seconds{times[plan] * slowed});
    }
    ASSERT_EQ(times[trials.next()], 1);
    ASSERT_EQ(runs[std::ranges::find(times, 20) - times.begin()], 1);
    ASSERT_LE(std::reduce(runs.begin(), runs.end()), 10);
  }
}

/// How often each plan runs, if its first run takes half as long again.
std::vector<int> runs_in_trials(const std::vector<Seconds>& predicted,
                                const std::vector<double>& real) {
  library::Trials trials{predicted};
  std::vector<int> runs(real.size());
  while (!trials.are_over()) {
    const std::size_t plan = trials.next();
    trials.add(plan, Seconds{real[plan] * (++runs[plan] == 1 ? 1.5 : 1)});
  }
  EXPECT_EQ(real[trials.next()], std::ranges::min(real));
  return runs;
}

TEST(Trials, TakeInThePlansThatWerePredictedSlowerOnlyIfTheFavouriteIsSlowToo) {
  const std::vector predicted{Seconds{5.7}, Seconds{6.9}, Seconds{60}};
  EXPECT_THAT(runs_in_trials(predicted, {5.8, 6.6, 60}), testing::ElementsAre(2, 0, 0));
  EXPECT_THAT(runs_in_trials(predicted, {8.7, 6.6, 60}), testing::ElementsAre(2, 2, 0));
}

TEST_F(FirstRuns, LaunchEachItemOnceAndNeedNoProfile) {
  setenv("OVERLAP_PROFILE", "/no/such/profile", 1);
  const auto from = counting<PinnedVector<int>>(1'000'000);
  PinnedVector<int> to(from.size());
  std::size_t launched = 0;
  Job job{to.size()};
  const auto in = job.in("from", from);
  const auto out = job.out("to", to);
  set_kernel(job, [&](const Chunk& chunk) {
    launched += chunk.size();
    return [x = chunk[in], y = chunk[out]](std::size_t i) { y[i] = 3 * x[i]; };
  });
  Runner{job}.run();
  EXPECT_TRUE(is_tripled(from, to));
  EXPECT_EQ(launched, from.size());
}

TEST_F(FirstRuns, TryThePlansThatAreCloseAndKeepOne) {
  const auto from = counting<std::vector<int>>(200'000);
  std::vector<int> to(from.size());
  Runner runner{tripling(from, to)};
  EXPECT_EQ(runner.choice().basis, Basis::Measuring);
  for (int run = 0; run < 32; ++run) {
    std::ranges::fill(to, -1);
    runner.run();
    ASSERT_TRUE(is_tripled(from, to));
  }
  const Choice choice = runner.choice();
  EXPECT_EQ(choice.basis, Basis::Measured);
  EXPECT_GT(choice.measured, Seconds{});
  EXPECT_GT(choice.predicted, Seconds{});
  EXPECT_EQ(Runner(tripling(from, to), {choice.strategy, choice.chunks}).choice().device_memory,
            choice.device_memory);
}

TEST_F(FirstRuns, AskTheModelOnceTheyHaveTakenAsLongAsThat) {
  const auto from = counting<PinnedVector<int>>(5000);
  PinnedVector<int> to(from.size());
  bool has_mapped = false;
  Job job{to.size()};
  const auto in = job.in("from", from);
  const auto out = job.out("to", to);
  set_kernel(job, [&](const Chunk& chunk) {
    has_mapped |= chunk[in] == from.data();
    return [x = chunk[in], y = chunk[out]](std::size_t i) { y[i] = 3 * x[i]; };
  });
  Runner runner{job};
  for (Seconds spent = runner.run(); !has_mapped && spent < Seconds{30};) spent += runner.run();
  EXPECT_TRUE(has_mapped);
  std::ranges::fill(to, -1);
  runner.run();
  EXPECT_TRUE(is_tripled(from, to));
}

TEST_F(FirstRuns, OfSmallRunnersShareTheirMemory) {
  const auto from = counting<std::vector<int>>(1000);
  std::vector<int> to(from.size());
  Runner{tripling(from, to)}.run();
  cuda.calls.clear();
  Runner{tripling(from, to)}.run();
  EXPECT_EQ(calls_of("cudaMalloc") + calls_of("cudaFree"), 0);
  std::vector<Runner> live;
  for (int each = 0; each < 20; ++each) live.emplace_back(tripling(from, to)).run();
  EXPECT_EQ(calls_of("cudaHostAlloc") + calls_of("cudaStreamAddCallback"), 0);
  EXPECT_TRUE(is_tripled(from, to));
}

TEST_F(FirstRuns, OfASmallPageableJobTryMappingPinnedCopies) {
  std::vector<int> values(1000, 1);
  Runner runner{tripling(values, values)};
  std::set<std::ptrdiff_t> copies;
  for (int run = 0, power = 3; run < 4; ++run, power *= 3) {
    cuda.calls.clear();
    runner.run();
    copies.insert(calls_of("H2D") + calls_of("D2H"));
    EXPECT_THAT(values, testing::Each(power));
  }
  EXPECT_THAT(copies, testing::ElementsAre(0, 2));
}

TEST_F(FirstRuns, StageArraysOfManyBlocksBothWays) {
  const auto from = counting<std::vector<int>>(9'000'019);
  std::vector<int> to(from.size());
  Runner runner{tripling(from, to), {Strategy::Explicit}};
  runner.run();
  EXPECT_TRUE(is_tripled(from, to));
}

}  // namespace
}  // namespace overlap::test
