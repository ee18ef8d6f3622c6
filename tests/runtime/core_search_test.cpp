#include "runtime/core_search.hpp"

#include <array>

#include <gtest/gtest.h>

namespace overlap {
namespace {

using namespace std::chrono_literals;

struct FakeHost {
  std::array<bool, 4> shared{};
  std::size_t core = 0;
  double slowness = 1;  // of every core's clock
  double freak = 1;     // a factor on the strain
  Seconds time{};

  [[nodiscard]] Seconds now() const { return time; }
  runtime::CoreReading read_core() {
    time += 10us;
    return {freak * slowness * (shared[core] ? 1.5us : 1.0us), slowness * 1.0us};
  }
  void next_core() { core = (core + 1) % shared.size(); }
};

class QuietCore : public testing::Test {
 protected:
  FakeHost host{.shared = {true, false, true, true}};
  runtime::CoreSearch<FakeHost> search{host};
};

TEST_F(QuietCore, IsFoundAgainWhenItsNeighbourWakes) {
  EXPECT_TRUE(search.settle());
  EXPECT_EQ(host.core, 1U);
  host.shared = {true, true, true, false};
  EXPECT_TRUE(search.settle());
  EXPECT_EQ(host.core, 3U);
}

TEST_F(QuietCore, IsNotLeftForASlowerClock) {
  search.settle();
  host.slowness = 1.4;
  const Seconds start = host.time;
  EXPECT_TRUE(search.settle());
  EXPECT_LT(host.time - start, 15us) << "one reading";
}

TEST_F(QuietCore, IsStillKnownAfterAFreakReading) {
  host.freak = 0.7;
  search.settle();
  host.freak = 1;
  EXPECT_TRUE(search.settle());
  EXPECT_EQ(host.core, 1U);
}

TEST_F(QuietCore, IsSoughtForAThirdOfTheTimeIfThereIsNone) {
  host.shared.fill(true);
  search.settle();  // spends the time that it had in hand
  const Seconds start = host.time;
  for (int sample = 0; sample < 300; ++sample) {
    search.sample([&] {
      host.time += 10ms;
      return runtime::RunTime{1ms, 10ms};
    });
  }
  EXPECT_NEAR((host.time - start) / 3s, 1.5, 0.01);
}

TEST_F(QuietCore, IsNoLongerSoughtAfterSecondsOfSearchingInVain) {
  host.shared.fill(true);
  Seconds searched{};
  for (Seconds start = host.time; !search.settle() && searched < 10s; start = host.time += 1s) {
    searched += host.time - start;
  }
  EXPECT_NEAR(searched / 1s, 2.5, 0.2) << "when the tour's quiet readings are one in 200";
}

TEST_F(QuietCore, DecidesAloneWhetherAShortSampleIsTakenAgain) {
  int runs = 0;
  const auto slow = [&] { return runtime::RunTime{{}, 1us * ++runs}; };
  EXPECT_EQ(search.sample(slow).total, Seconds{2us}) << "the first only warms up";

  runs = 0;
  const auto disturbed_once = [&] {
    if (runs == 1) host.shared = {true, true, false, true};
    return slow();
  };
  EXPECT_EQ(search.sample(disturbed_once).total, Seconds{4us});
  EXPECT_EQ(host.core, 2U);
}

}  // namespace
}  // namespace overlap
