#include "model/arrangement.hpp"

#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "model/ranking.hpp"
#include "support/ideal_bus.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;
using test::ideal_bus;
using test::in_and_out;

plan::Composite jobs_of(const std::vector<Volume>& volumes) {
  std::vector<plan::Composite::Task> jobs;
  jobs.reserve(volumes.size());
  for (const auto [in, out] : volumes)
    jobs.push_back({"job", std::make_shared<plan::Sketch>(in_and_out(in, out))});
  return plan::Composite::of_jobs(std::move(jobs));
}

model::Prediction best(const model::Gpus& gpus, const Workload& workload,
                       const model::TaskTimes& times, bool reorders = false) {
  return model::rank(
             gpus, workload, times,
             {.strategies = {Strategy::Streams}, .chunk_counts = {64}, .reorders = reorders})
      .front();
}

TEST(Order, OneJobsTransfersHideUnderAnothersCompute) {
  const model::Profile bus = ideal_bus(10_GBps, 10_GBps);
  const plan::Composite jobs = jobs_of({{1_MB, 1_GB}, {1_GB, 1_MB}, {1_MB, 1_MB}});
  const model::TaskTimes times{{1ms, 1ms, 98ms}};
  const model::Prediction merged = best(bus, jobs, times, true);
  EXPECT_THAT(merged.options.order, testing::ElementsAre(0, 2, 1));
  EXPECT_NEAR(merged.time.count(), 0.1, 0.002);
  EXPECT_NEAR(model::TaskTimes{model::times_apart(bus, jobs, jobs.buffers(), times, {{}, {1, 64}})}
                  .total()
                  .count(),
              0.298, 0.002);
}

TEST(Order, TheSearchAmongManyJobsComesCloseToTheBestOfAllOrders) {
  const model::Profile bus = ideal_bus(10_GBps, 10_GBps);
  std::mt19937_64 random{3};
  for (int trial = 0; trial < 3; ++trial) {
    std::vector<Volume> volumes;
    model::TaskTimes times;
    while (volumes.size() < 5) {
      volumes.push_back({1_MB * (1 + random() % 500), 1_MB * (1 + random() % 500)});
      times.each.emplace_back(1ms * (1 + random() % 50));
    }
    const plan::Composite jobs = jobs_of(volumes);
    const auto time_of = [&](const strategies::PlanOptions& options) {
      const plan::Plan plan = strategies::make_plan(Strategy::Streams, jobs, options);
      return model::simulate(bus, model::outline(jobs, plan, model::share_out(jobs, plan, times)))
          .total;
    };
    strategies::PlanOptions options =
        model::arrange(bus, jobs, times, Strategy::Streams, {.chunks = 8}, true);
    const Seconds chosen = time_of(options);
    std::ranges::sort(options.order);
    do {
      ASSERT_LE(chosen, 1.03 * time_of(options));
    } while (std::ranges::next_permutation(options.order).found);
  }
}

TEST(Shares, FollowEachGpusLinkOrKernel) {
  const plan::Sketch sketch = in_and_out(4_GB, 1_MB);
  const std::vector unequal{ideal_bus(30_GBps, 30_GBps), ideal_bus(10_GBps, 10_GBps)};
  const model::Prediction by_link = best({unequal}, sketch, 1ms);
  EXPECT_NEAR(by_link.options.shares[0], 0.75, 0.02);
  EXPECT_NEAR(by_link.time.count(), 0.1, 0.005);

  model::TaskTimes slow{10s};
  slow.slowness = {3, 1};
  EXPECT_NEAR(best({unequal}, sketch, slow).options.shares[0], 0.25, 0.02);
}

TEST(Shares, ASharedLinkOrAGpuListedTwiceGainsNothing) {
  const plan::Sketch sketch = in_and_out(4_GB, 1_MB);
  std::vector pair(2, ideal_bus(10_GBps, 10_GBps));
  EXPECT_NEAR(best({pair}, sketch, 1ms).time.count(), 0.2, 0.002);
  EXPECT_NEAR(best({pair, {0, 0}}, sketch, 1ms).time.count(), 0.4, 0.002);
  for (model::Profile& profile : pair) profile.shared_link = {2, 0.5, 0.5};
  EXPECT_NEAR(best({pair}, sketch, 1ms).time.count(), 0.4, 0.002);
  for (model::Profile& profile : pair) profile.shared_link = {2, 0.8, 0.8};
  EXPECT_NEAR(best({pair}, sketch, 1ms).time.count(), 0.25, 0.002);
}

TEST(Order, AShortSearchOnManyGpusStillOverlapsTheTwoDirections) {
  // As given, all that goes in comes before all that comes out, and the two never overlap.
  std::vector<Volume> volumes(5, {1_GB, 1_MB});
  volumes.resize(10, {1_MB, 1_GB});
  const plan::Composite jobs = jobs_of(volumes);
  const std::vector buses(6, ideal_bus(10_GBps, 10_GBps));
  const model::TaskTimes times{std::vector<Seconds>(10, 1ms)};
  const model::Prediction merged = model::rank({buses}, jobs, times,
                                               {.strategies = {Strategy::Streams},
                                                .chunk_counts = {4},
                                                .reorders = true,
                                                .shares = std::vector(6, 1.0)})
                                       .front();
  EXPECT_THAT(merged.options.order, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_NEAR(merged.time.count(), 0.5 / 6, 0.01);
}

}  // namespace
}  // namespace overlap
