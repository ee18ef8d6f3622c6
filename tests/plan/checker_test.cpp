#include "plan/checker.hpp"

#include <functional>
#include <limits>

#include <gmock/gmock.h>

#include "kernels/convolution/convolution.hpp"
#include "kernels/suite.hpp"
#include "kernels/synthetic/synthetic.hpp"
#include "library/located.hpp"
#include "plan/host_arrays.hpp"
#include "strategies/strategy.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;
using testing::Optional;

/// A convolution that declares its footprint wrongly.
class Misdeclared final : public plan::Forwarding {
 public:
  explicit Misdeclared(std::function<void(Footprint&)> mistake)
      : plan::Forwarding(honest(), {honest().buffers().begin(), honest().buffers().end()}),
        mistake_(std::move(mistake)) {}

  [[nodiscard]] Footprint footprint(const Launch& launch) const override {
    Footprint declared = honest().footprint(launch);
    mistake_(declared);
    return declared;
  }

 private:
  static const Problem& honest() {
    static const kernels::Convolution problem{{37, 41}, {3, 5}, {}};
    return problem;
  }

  std::function<void(Footprint&)> mistake_;
};

/// Drops each wait of a plan in turn, and expects the proof to fail every time.
void expect_every_wait_needed(const Workload& workload, const plan::Plan& plan,
                              std::size_t at_least) {
  std::size_t caught = 0;
  for (plan::OperationId id = 0; id < plan.operations.size(); ++id) {
    if (plan.operations[id].waits.empty()) continue;
    plan::Plan broken = plan;
    broken.operations[id].waits.clear();
    EXPECT_THAT(plan::find_hazard(workload, broken), Optional(HasSubstr("without waiting"))) << id;
    ++caught;
  }
  EXPECT_GE(caught, at_least);
}

TEST(Checker, CatchesEveryDroppedDependency) {
  for (const char* name : {"state", "buoydiff", "convolution", "matmul", "spmv"}) {
    SCOPED_TRACE(name);
    const auto problem = kernels::find_kernel(name).make({431, 301, 23}, {});
    expect_every_wait_needed(*problem,
                             strategies::make_plan(Strategy::Streams, *problem, {.chunks = 4}), 8);
  }
}

TEST(Checker, CatchesASlotRefilledWhileItIsRead) {
  const kernels::Synthetic problem{{40, {{Direction::In, 64}, {Direction::Out, 64}}}, {}};
  expect_every_wait_needed(
      problem, strategies::make_plan(Strategy::Streams, problem, {.chunks = 10, .budget = 10_KiB}),
      26);
}

TEST(Checker, ReplayMeetsAnOrderThatExposesADroppedDependency) {
  const auto problem = kernels::find_kernel("state").make({9, 9, 9}, {});
  plan::Plan plan = strategies::make_plan(Strategy::Streams, *problem, {.chunks = 3});
  for (plan::Operation& operation : plan.operations) {
    if (std::holds_alternative<Launch>(operation.action)) operation.waits.clear();
  }
  EXPECT_THAT(plan::replay_on_host(*problem, plan, 1), Optional(HasSubstr("nan")));
}

TEST(Checker, CatchesAHaloThatIsOneRowShort) {
  const Misdeclared problem{[](Footprint& footprint) {
    // Only between chunks, where a neighbour's copy could hide the fault.
    if (footprint.writes[0].region.rows.end < 41) --footprint.reads[0].region.rows.end;
  }};
  for (const Strategy strategy : {Strategy::Streams, Strategy::Hybrid}) {
    const plan::Plan plan = strategies::make_plan(strategy, problem, {.chunks = 3});
    EXPECT_THAT(plan::replay_on_host(problem, plan, 1), Optional(HasSubstr("output at row")));
  }
}

TEST(Checker, NamesTheBufferOfAWrongFootprint) {
  const auto hazard_of = [](const std::function<void(Region&)>& change) {
    const Misdeclared problem{[&](Footprint& footprint) { change(footprint.writes[0].region); }};
    return plan::find_hazard(problem,
                             strategies::make_plan(Strategy::Streams, problem, {.chunks = 3}))
        .value_or("");
  };
  EXPECT_THAT(hazard_of([](Region& region) { region.rows.begin = 0; }),
              HasSubstr("of output, which operation 1 also writes"));
  EXPECT_THAT(hazard_of([](Region& region) { ++region.bytes.end; }),
              HasSubstr("of output, which is out of bounds"));
  EXPECT_THAT(hazard_of([](Region& region) { --region.rows.end; }),
              HasSubstr("of output to the host"));
  EXPECT_EQ(hazard_of([](Region&) {}), "");
}

TEST(Verification, FailsOnNaNAndOnAnErrorJustPastTheTolerance) {
  const kernels::Convolution problem{{20, 10}, {3, 3}, {}};
  const plan::HostArrays expected = plan::solve_on_host(problem);
  const plan::HostArrays actual = plan::solve_on_host(problem);
  const auto tolerance = static_cast<float>(problem.tolerance(kernels::Convolution::Output, 0));
  float& last = actual.row<float>(kernels::Convolution::Output, 9)[19];
  last += tolerance / 2;
  EXPECT_EQ(plan::find_mismatch(problem, actual, expected), std::nullopt);
  last += tolerance;
  EXPECT_THAT(plan::find_mismatch(problem, actual, expected),
              Optional(HasSubstr("row 9, column 19")));
  last = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(plan::find_mismatch(problem, actual, expected), Optional(HasSubstr("is nan")));
}

}  // namespace
}  // namespace overlap
