#include "bench/harness.hpp"

#include <gmock/gmock.h>

#include "gpu/gpu_fixture.hpp"
#include "kernels/suite.hpp"
#include "library/located.hpp"
#include "plan/host_arrays.hpp"
#include "runtime/buffers.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;

/// Another problem, except that its kernel skips the first piece when there are several.
class Forgetful final : public plan::Forwarding {
 public:
  explicit Forgetful(const Problem& inner)
      : plan::Forwarding(inner, {inner.buffers().begin(), inner.buffers().end()}) {}

  [[nodiscard]] Launcher launcher() const override {
    return [run = Forwarding::launcher(), all = split(1)[0].columns](
               const Launch& launch, const Arrays& arrays, StreamHandle stream) {
      if (launch.piece.columns == all || launch.piece.columns.begin > 0)
        run(launch, arrays, stream);
    };
  }
};

harness::BenchItem state_at(const kernels::Dimensions& size) {
  return {{"state", kernels::to_string(size), kernels::to_string(size)},
          [size](const DeviceShape& device) {
            return kernels::find_kernel("state").make(size, device);
          }};
}

class Harness : public test::OnGpu {
 protected:
  harness::BenchOutcome run(const std::vector<harness::BenchItem>& items,
                            const plan::Progress& progress = {}) {
    const harness::BenchOptions options{.strategies = {Strategy::Explicit, Strategy::Streams},
                                        .chunk_counts = {4},
                                        .time_per_problem = {}};
    return harness::run_bench(formats::Origin::now(machine, "test"), items, options, progress);
  }
};

TEST_F(Harness, AStrategyCannotPassOnTheResultsOfTheOneBefore) {
  const auto state = kernels::find_kernel("state").make({50, 50, 9}, machine.shape);
  const auto make = [&](const DeviceShape&) { return std::make_unique<Forgetful>(*state); };
  const formats::BenchRecord record = run({{{"forgetful", "small", ""}, make}}).record;
  EXPECT_THAT(record.faults(),
              testing::ElementsAre(HasSubstr("streams/4: density at row 0, column 0")));
}

TEST_F(Harness, RewritingTheInputsLeavesThemAsTheyWere) {
  const auto problem = kernels::find_kernel("buoydiff").make({51, 49, 9}, machine.shape);
  const runtime::Workspace memory{problem->buffers()};
  problem->fill(memory.host);
  memory.poison();
  memory.rewrite_inputs();
  problem->reference(problem->split(1)[0], memory.host);
  EXPECT_EQ(plan::find_mismatch(*problem, memory.host, plan::solve_on_host(*problem)),
            std::nullopt);
}

TEST_F(Harness, AProblemThatDoesNotFitIsReportedAndTheRestGoOn) {
  const formats::BenchRecord record =
      run({state_at({40000, 40000, 500}), state_at({9, 9, 9})}).record;
  ASSERT_EQ(record.skipped.size(), 1U);
  EXPECT_EQ(record.skipped[0].needed, 19'200_GB);
  ASSERT_EQ(record.problems.size(), 1U);
  EXPECT_TRUE(record.faults().empty());
  EXPECT_FALSE(record.partial);
}

TEST_F(Harness, AnInterruptionKeepsTheProblemsThatHaveSamples) {
  const plan::Progress stop_in_second{[](const std::string& activity) {
    if (activity.starts_with("[2/2]") && activity.ends_with(": timing")) throw plan::Interrupted{};
  }};
  const harness::BenchOutcome outcome =
      run({state_at({9, 9, 9}), state_at({8, 8, 8})}, stop_in_second);
  const formats::BenchRecord saved =
      formats::parse_bench({"saved", formats::to_text(outcome.record)});
  EXPECT_TRUE(saved.partial);
  ASSERT_EQ(saved.problems.size(), 1U);
  EXPECT_EQ(saved.problems[0].cases.at(1).samples.size(), 3U);
  EXPECT_EQ(outcome.failure, "");
}

TEST_F(Harness, ProblemsThatTakeTurnsEachGetAllTheirSamplesAndTraces) {
  const formats::BenchRecord record = run({state_at({9, 9, 9}), state_at({8, 8, 8})}).record;
  ASSERT_EQ(record.problems.size(), 2U);
  EXPECT_EQ(record.problems[0].size, "9x9x9");
  EXPECT_GT(record.problems[0].host.two_way.value().h2d, Rate{});
  EXPECT_GT(record.problems[0].host.call.value(), Seconds{});
  for (const formats::ProblemRecord& problem : record.problems) {
    for (const formats::CaseRecord& measured : problem.cases) {
      EXPECT_EQ(measured.samples.size(), 9U);
      EXPECT_EQ(measured.trace.size(), measured.outline.steps.size());
    }
  }
}

TEST_F(Harness, OtherWorkGetsTurnsFromTheFirstSamplesToTheLast) {
  std::vector<double> shares;
  const harness::BenchOptions options{
      .strategies = {Strategy::Explicit},
      .time_per_problem = {},
      .between_turns = [&](double share) { shares.push_back(share); }};
  const std::vector items{state_at({9, 9, 9}), state_at({40000, 40000, 500}), state_at({8, 8, 8})};
  harness::run_bench(formats::Origin::now(machine, "test"), items, options);
  ASSERT_GT(shares.size(), items.size());
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_LT(shares.front(), 0.1);
  EXPECT_EQ(shares.back(), 1);
}

}  // namespace
}  // namespace overlap
