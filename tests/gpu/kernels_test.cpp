#include <random>

#include "gpu/gpu_fixture.hpp"
#include "gpu/supported.hpp"
#include "kernels/sequences/sequences.hpp"
#include "kernels/spmv/spmv.hpp"
#include "kernels/synthetic/synthetic.hpp"
#include "plan/host_arrays.hpp"
#include "runtime/executor.hpp"
#include "strategies/strategy.hpp"
#include "support/awkward_matrices.hpp"
#include "support/suite_samples.hpp"

namespace overlap {
namespace {

void expect_right_under_every_strategy(const Problem& problem, std::size_t chunks,
                                       plan::Submission submission = plan::Submission::Streams) {
  const plan::HostArrays expected = plan::solve_on_host(problem);
  const runtime::Workspace memory{problem.buffers()};
  const Launcher launcher = problem.launcher();
  runtime::StreamPool streams;
  for (const Strategy strategy : strategy_names.values()) {
    const plan::Plan plan =
        strategies::make_plan(strategy, problem, {.chunks = chunks, .pacing = {20_GBps}});
    problem.fill(memory.host);
    memory.poison_outputs();
    memory.poison();
    runtime::Executor{{launcher, memory, streams}, plan, submission}.run();
    EXPECT_EQ(plan::find_mismatch(problem, memory.host, expected), std::nullopt)
        << strategy_names[strategy] << " with " << chunks << " chunks";
  }
}

// NOLINTNEXTLINE(misc-multiple-inheritance): how GoogleTest gives a fixture parameters
class Kernel : public test::OnGpu, public testing::WithParamInterface<std::string_view> {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (!IsSkipped()) test::skip_unless_it_runs(GetParam());
  }

  void try_sizes(int count, std::size_t scale, const DeviceShape& shape,
                 plan::Submission submission) {
    const kernels::SuiteKernel& kernel = kernels::find_kernel(GetParam());
    std::mt19937_64 random{scale};
    for (int trial = 0; trial < count; ++trial) {
      const kernels::Dimensions size = test::draw_size(kernel, random, scale);
      SCOPED_TRACE(kernels::to_string(size));
      expect_right_under_every_strategy(*kernel.make(size, shape), 2 + random() % 15, submission);
    }
  }
};

TEST_P(Kernel, IsRightAtOddSizes) { try_sizes(2, 4, machine.shape, plan::Submission::Streams); }

// Two multiprocessors make blocks stride over many tiles, and the rest picks sm_75's shapes.
TEST_P(Kernel, IsRightAtOddSizesInTheShapesOfASmallGpu) {
  try_sizes(1, 5, {.multiprocessors = 2}, plan::Submission::Streams);
}

TEST_P(Kernel, IsRightAtManySizesAsAGraph) {
  try_sizes(10, 9, machine.shape, plan::Submission::Graph);
}

TEST_P(Kernel, IsRightAtTheSmallestSize) {
  expect_right_under_every_strategy(
      *kernels::find_kernel(GetParam()).make({1, 1, 1}, machine.shape), 4);
}

INSTANTIATE_TEST_SUITE_P(Suite, Kernel, testing::ValuesIn(test::kernel_names()),
                         [](const auto& each) { return test::test_name(each.param); });

using Gpu = test::OnGpu;

TEST_F(Gpu, ConvolutionIsRightForEveryFilterWidth) {
  for (std::size_t width = 1; width <= 43; width += 2) {
    SCOPED_TRACE(width);
    const auto problem =
        kernels::find_kernel("convolution").make({301, 203, width, 44 - width}, machine.shape);
    expect_right_under_every_strategy(*problem, 3);
  }
}

TEST_F(Gpu, ARunThatTimesItsCallsTimesEachOnceAndIsRight) {
  const auto problem = kernels::find_kernel("state").make({50, 50, 9}, machine.shape);
  const runtime::Workspace memory{problem->buffers()};
  const Launcher launcher = problem->launcher();
  runtime::StreamPool streams;
  const plan::Plan plan = strategies::make_plan(Strategy::Hybrid, *problem, {.chunks = 3});
  problem->fill(memory.host);
  memory.poison_outputs();

  const runtime::CallTimes times =
      runtime::Executor{{launcher, memory, streams}, plan}.time_calls();
  EXPECT_EQ(times.operations.size(), plan.operations.size());
  EXPECT_EQ(times.events.size(), 6U) << "a record and a wait for each chunk";
  EXPECT_EQ(plan::find_mismatch(*problem, memory.host, plan::solve_on_host(*problem)),
            std::nullopt);
}

TEST_F(Gpu, SpmvIsRightForAwkwardRows) {
  for (const kernels::CsrMatrix& matrix : test::awkward_matrices()) {
    expect_right_under_every_strategy(
        kernels::Spmv{kernels::spmv::from_matrix(matrix), machine.shape}, 5);
  }
}

TEST_F(Gpu, RandomWorkloadsAreRightAtOddSizes) {
  for (std::size_t position = 0; position < 6; ++position) {
    kernels::Synthetic::Recipe recipe = kernels::draw_recipe(3, position);
    recipe.tiles = 19;
    recipe.spins %= 50;
    for (kernels::Synthetic::Array& array : recipe.arrays)
      array.period = std::min<std::size_t>(array.period, 4);
    SCOPED_TRACE(recipe.describe());
    expect_right_under_every_strategy(kernels::Synthetic{recipe, machine.shape}, 4);
  }
}

using SuiteSequences = test::OnGpu;

TEST_F(SuiteSequences, AreRightAtOddSizes) {
  expect_right_under_every_strategy(
      kernels::find_sequence("state-buoydiff").make({131, 47, 7}, machine.shape), 5,
      plan::Submission::Graph);
  expect_right_under_every_strategy(
      kernels::find_sequence("power-iteration").make({701, 701, 9}, machine.shape), 3);
}

}  // namespace
}  // namespace overlap
