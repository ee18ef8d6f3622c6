#include "strategies/strategy.hpp"

#include <gmock/gmock.h>

#include "kernels/spmv/spmv.hpp"
#include "kernels/synthetic/synthetic.hpp"
#include "plan/checker.hpp"
#include "plan/sketch.hpp"
#include "support/awkward_matrices.hpp"
#include "support/copied.hpp"
#include "support/suite_samples.hpp"

namespace overlap {
namespace {

constexpr DeviceShape hopper{132, 2048, 227_KiB, 8};

using test::copied;

std::vector<Launch> launches_of(const plan::Plan& plan) {
  std::vector<Launch> launches;
  for (const plan::Operation& operation : plan.operations) {
    if (const auto* launch = std::get_if<Launch>(&operation.action)) launches.push_back(*launch);
  }
  return launches;
}

void expect_sound(const Problem& problem, const strategies::PlanOptions& options,
                  std::uint64_t seed) {
  for (const Strategy strategy : strategy_names.values()) {
    SCOPED_TRACE(testing::Message() << strategy_names[strategy] << ", " << options.chunks
                                    << " chunks, " << options.streams << " streams");
    const plan::Plan plan = strategies::make_plan(strategy, problem, options);
    ASSERT_EQ(plan::find_hazard(problem, plan), std::nullopt);
    EXPECT_EQ(plan::replay_on_host(problem, plan, seed), std::nullopt);
    EXPECT_LE(plan.chunks, options.chunks);
  }
}

class EveryKernel : public testing::TestWithParam<std::string_view> {};

TEST_P(EveryKernel, PassesTheHostCheckerUnderEveryStrategyAtOddSizes) {
  const kernels::SuiteKernel& kernel = kernels::find_kernel(GetParam());
  std::mt19937_64 random{7};
  for (int trial = 0; trial < 8; ++trial) {
    const kernels::Dimensions size = test::draw_size(kernel, random);
    SCOPED_TRACE(kernels::to_string(size));
    expect_sound(*kernel.make(size, trial % 2 == 0 ? hopper : DeviceShape{}),
                 {1 + random() % 70, 1 + random() % 9, {10_GBps}}, random());
  }
}

TEST_P(EveryKernel, SendsEachByteOnceAndMakesTheChunksAskedFor) {
  const kernels::SuiteKernel& kernel = kernels::find_kernel(GetParam());
  for (const kernels::Preset preset : kernels::preset_names.values()) {
    const auto problem = kernel.make(kernel.size_of(preset), hopper);
    const Volume volume = Volume::of(problem->buffers());
    for (const std::size_t chunks : {1, 3, 43, 64}) {
      const plan::Plan plan =
          strategies::make_plan(Strategy::Streams, *problem, {.chunks = chunks});
      EXPECT_EQ(plan.chunks, chunks);
      EXPECT_EQ(copied(plan).in, volume.in);
      EXPECT_EQ(copied(plan).out, volume.out);
      EXPECT_EQ(plan::find_hazard(*problem, plan), std::nullopt);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Suite, EveryKernel, testing::ValuesIn(test::kernel_names()),
                         [](const auto& each) { return test::test_name(each.param); });

TEST(Strategies, HandleEmptyRowsAndOneHugeRow) {
  for (const kernels::CsrMatrix& matrix : test::awkward_matrices()) {
    expect_sound(kernels::Spmv{kernels::spmv::from_matrix(matrix), hopper}, {.chunks = 5}, 1);
  }
}

TEST(Strategies, HandleRandomWorkloadsWithAndWithoutSlots) {
  std::size_t in_slots = 0;
  for (std::size_t position = 0; position < 30; ++position) {
    kernels::Synthetic::Recipe recipe = kernels::draw_recipe(5, position);
    recipe.tiles = 31;
    for (kernels::Synthetic::Array& array : recipe.arrays)
      array.period = std::min<std::size_t>(array.period, 3);
    SCOPED_TRACE(recipe.describe());
    const kernels::Synthetic problem{recipe, hopper};
    const strategies::PlanOptions options{
        5 + position % 20, 1 + position % 8, {10_GBps}, Bytes{position % 2}};
    expect_sound(problem, options, position);
    in_slots +=
        launches_of(strategies::make_plan(Strategy::Streams, problem, options))[0].shifts.empty()
            ? 0
            : 1;
  }
  EXPECT_GE(in_slots, 12U);
}

TEST(Strategies, EachMapsWhatItsDefinitionSays) {
  const auto mapped = [](const char* name, Strategy strategy) {
    const kernels::SuiteKernel& kernel = kernels::find_kernel(name);
    const auto problem = kernel.make(kernel.size_of(kernels::Preset::Reference), hopper);
    const BufferSet set =
        launches_of(strategies::make_plan(strategy, *problem, {.chunks = 4}))[0].mapped;
    std::vector<std::string> names;
    for (BufferId id = 0; id < problem->buffers().size(); ++id) {
      if (set[id]) names.push_back(problem->buffers()[id].name);
    }
    return names;
  };
  using testing::ElementsAre;
  EXPECT_THAT(mapped("matmul", Strategy::Explicit), ElementsAre());
  EXPECT_THAT(mapped("matmul", Strategy::Streams), ElementsAre());
  EXPECT_THAT(mapped("matmul", Strategy::Implicit), ElementsAre("A", "B", "C"));
  EXPECT_THAT(mapped("state", Strategy::Hybrid), ElementsAre("density"));
  EXPECT_THAT(mapped("matmul", Strategy::Mixed), ElementsAre("C"));
  EXPECT_THAT(mapped("spmv", Strategy::Mixed),
              ElementsAre("tiles", "offsets", "indices", "values", "y"));
}

TEST(Strategies, HybridPacesOnlyTheLaunchesThatHaveCopiesBesideThem) {
  const plan::Sketch sketch{{{"in", 8_MB, Direction::In}, {"out", 16_MB, Direction::Out}}};
  const auto paced = [&](double share, Bytes budget = {}) {
    return std::ranges::count_if(
        launches_of(strategies::make_plan(
            Strategy::Hybrid, sketch, {.chunks = 9, .pacing = {20_GBps, share}, .budget = budget})),
        &Launch::paced);
  };
  EXPECT_EQ(paced(1), 8);
  EXPECT_EQ(paced(0.5), 4);
  EXPECT_EQ(paced(0.5, 4_MB), 8);
}

TEST(Strategies, OnlyPlansWithinTheBudgetAreOffered) {
  const plan::Sketch sketch{{{"in", 4_GB, Direction::In},
                             {"table", 100_MB, Direction::In, true},
                             {"out", 4_GB, Direction::Out}}};
  std::vector<std::string> offered;
  for (const auto& [strategy, plan, options] :
       strategies::make_plans(sketch, strategy_names.values(), std::vector<std::size_t>{1, 64, 128},
                              {.budget = 512_MB})) {
    offered.push_back(std::string{strategy_names[strategy]} + "/" + std::to_string(plan.chunks));
    EXPECT_EQ(plan::find_hazard(sketch, plan), std::nullopt);
  }
  EXPECT_THAT(offered, testing::ElementsAre("implicit/1", "streams/64", "streams/128", "hybrid/64",
                                            "hybrid/128", "mixed/1"));
}

}  // namespace
}  // namespace overlap
