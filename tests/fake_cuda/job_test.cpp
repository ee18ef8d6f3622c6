#include <array>
#include <random>
#include <vector>

#include <gmock/gmock.h>

#include "fake_cuda/fake_jobs.hpp"
#include "overlap/overlap.hpp"
#include "plan/checker.hpp"
#include "strategies/strategy.hpp"

namespace overlap {
namespace {

using Jobs = test::OnFakeCuda;

TEST_F(Jobs, EveryPatternPassesTheHostChecker) {
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 20; ++trial) {
    const std::size_t items = 1 + random() % 3000;
    std::vector<int> offsets{0};
    while (offsets.size() <= items)
      offsets.push_back(offsets.back() + static_cast<int>(random() % 5));
    const std::vector<float> ragged(offsets.back(), 0.5F);
    const std::vector<float> pairs(2 * items, 2);
    const std::vector<float> table{1, 2, 3};
    std::vector<float> sums(items, 1);

    Job job{items, 1 + random() % 4};
    const auto o = job.in("offsets", offsets, halo(0, 1));
    const auto r = job.in("ragged", ragged, by_offsets(offsets));
    const auto p = job.in("pairs", pairs, halo(2, 0, 2));
    const auto t = job.in("table", table, whole());
    const auto s = job.in_out("sums", sums);
    job.on_cpu([=](const Chunk& chunk) {
      for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
        for (int k = chunk[o][i]; k < chunk[o][i + 1]; ++k) chunk[s][i] += chunk[r][k];
        chunk[s][i] += chunk[p][2 * i + 1] * chunk[t][i % 3] + (i > 0 ? chunk[p][2 * i - 2] : 0);
      }
    });
    for (const Strategy strategy : strategy_names.values()) {
      const plan::Plan plan = strategies::make_plan(
          strategy, job, {.chunks = 1 + random() % 20, .budget = Bytes{random() % 2}});
      ASSERT_EQ(plan::find_hazard(job, plan), std::nullopt);
      EXPECT_EQ(plan::replay_on_host(job, plan, random()), std::nullopt);
    }
  }
}

TEST_F(Jobs, NarrowValuesCostARequestAWarpUnlessTheKernelSaysOtherwise) {
  const std::vector<char> bytes(6400);
  Job job{bytes.size()};
  job.in("byte by byte", bytes);
  job.in("in vectors", bytes, split().rereads(1));
  const Footprint footprint = job.footprint({job.split(1)[0]});
  EXPECT_EQ(footprint.reads[0].traffic.gathers, 200U);
  EXPECT_EQ(footprint.reads[1].traffic.gathers, 0U);
}

TEST_F(Jobs, OffsetsAreMisalignedOnlyIfAnItemStartsWithinALine) {
  alignas(128) static const std::array<float, 100> values{};
  const auto misaligned = [](const std::vector<std::size_t>& offsets) {
    Job job{2};
    job.in("values", values, by_offsets(offsets));
    return job.footprint({job.split(1).front()}).reads.at(0).traffic.misaligned;
  };
  EXPECT_EQ(misaligned({0, 64, 100}), 0_B);
  EXPECT_EQ(misaligned({0, 65, 100}), 400_B);
}

TEST_F(Jobs, AMistakeIsRefusedByTheNameOfItsArray) {
  std::vector<int> values(100);
  const auto expect_refused = [](const auto& declare, const char* message) {
    Job job{50};
    EXPECT_THAT([&] { declare(job); },
                testing::ThrowsMessage<InputError>(testing::ContainsRegex(message)));
  };
  expect_refused([&](Job& job) { job.out("a", values, halo(1, 1, 2)); },
                 "^a .*writes would overlap");
  expect_refused([&](Job& job) { job.out("a", values, whole()); }, "^a .*writes would overlap");
  expect_refused([&](Job& job) { job.in("a", values, split(3)); }, "^a .*out of bounds");
  expect_refused([&](Job& job) { job.in("a", values, split(std::size_t{1} << 63U)); },
                 "^a .*out of bounds");
  expect_refused([&](Job& job) { job.out("a", values, split(1)); }, "^a .*uncovered");
  expect_refused([&](Job& job) { job.in("a", std::span{values}.first(99)); }, "^a .*split evenly");
  expect_refused([&](Job& job) { job.in("a", values, by_offsets(std::vector{0, 100})); },
                 "^a has 2 offsets");
  expect_refused(
      [&](Job& job) {
        job.in("a", values, halo(1, 1, 2));
        job.out("b", values);
      },
      "^b overlaps a");
}

}  // namespace
}  // namespace overlap
