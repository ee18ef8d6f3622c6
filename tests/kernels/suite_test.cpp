#include "kernels/suite.hpp"

#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "kernels/convolution/convolution.hpp"
#include "kernels/matmul/matmul.hpp"
#include "kernels/spmv/spmv.hpp"
#include "kernels/synthetic/synthetic.hpp"
#include "plan/host_arrays.hpp"

namespace overlap {
namespace {

constexpr DeviceShape hopper{132, 2048, 227_KiB, 8};

Volume volume_of(const kernels::SuiteKernel& kernel, kernels::Preset preset) {
  return Volume::of(kernel.make(kernel.size_of(preset), hopper)->buffers());
}

TEST(Suite, ReferencePresetsMoveTheBytesOfThe2014Suite) {
  for (const auto& [name, in, out] : {std::tuple{"state", 705, 352.0},
                                      {"state-derivatives", 705, 1057},
                                      {"buoydiff", 709, 705},
                                      {"convolution", 68, 67},
                                      {"matmul", 134, 67},
                                      {"spmv", 139, 0.5}}) {
    const Volume volume = volume_of(kernels::find_kernel(name), kernels::Preset::Reference);
    EXPECT_NEAR(volume.in / 1_MB, in, 0.6) << name;
    EXPECT_NEAR(volume.out / 1_MB, out, 0.6) << name;
  }
}

TEST(Suite, EachPresetMovesAboutAnEighthOfTheNext) {
  for (const kernels::SuiteKernel& kernel : kernels::suite()) {
    EXPECT_NEAR(volume_of(kernel, kernels::Preset::Reference).in /
                    volume_of(kernel, kernels::Preset::Medium).in,
                8, 0.4);
    EXPECT_NEAR(volume_of(kernel, kernels::Preset::Medium).in /
                    volume_of(kernel, kernels::Preset::Small).in,
                8, 0.4);
  }
}

TEST(Suite, SizesAreReadAsPeopleTypeThem) {
  for (const char* text :
       {"1000x700x30", "1000X700X30", "1000 x 700 x 30", "1000×700×30", "1000*700*30"}) {
    EXPECT_EQ(kernels::parse_dimensions(text), (kernels::Dimensions{1000, 700, 30})) << text;
  }
  for (const char* text :
       {"", "10x", "x10", "0x5", "-1x5", "1.5x2", "99999999999999999999x2", "4k"}) {
    EXPECT_THROW(kernels::parse_dimensions(text), InputError) << text;
  }
}

TEST(Suite, SizesThatWouldOverflowAreRefused) {
  for (const kernels::SuiteKernel& kernel : kernels::suite()) {
    EXPECT_THROW(kernel.make({100'000'000, 100'000'000, 100'000'000}, hopper), InputError)
        << kernel.name;
  }
}

TEST(Convolution, AnImpulseGivesTheFilterTurnedRound) {
  const kernels::Convolution problem{{5, 3}, {5, 3}, hopper};
  const plan::HostArrays arrays{problem.buffers()};
  for (std::size_t row = 0; row < 5; ++row)
    std::fill_n(arrays.row<float>(kernels::Convolution::Input, row), 9, 0);
  arrays.row<float>(kernels::Convolution::Input, 2)[4] = 1;
  problem.reference(problem.split(1)[0], arrays);
  for (std::size_t i = 0; i < 15; ++i) {
    EXPECT_EQ(arrays.row<float>(kernels::Convolution::Output, i / 5)[i % 5],
              problem.weights()[14 - i]);
  }
  EXPECT_NEAR(std::reduce(problem.weights().begin(), problem.weights().end()), 1, 1e-6);
}

TEST(Convolution, TilesFitAndKeepMappedRereadsLow) {
  using namespace kernels::convolution;
  for (int side = 1; side <= max_filter; side += 2) {
    for (const Extent image : {Extent{512, 512}, {1000, 700}, {4096, 4096}}) {
      const Extent filter{side, side};
      for (const bool mapped : {false, true}) {
        EXPECT_LE(choose_tile(image, filter, mapped, {}).shared_memory(), 64_KiB);
      }
      const Bytes input = Bytes{4} * (image.width + side - 1) * (image.height + side - 1);
      EXPECT_LT(choose_tile(image, filter, true, hopper).loads(image, filter) / input, 1.3);
    }
  }
}

TEST(Matmul, MultipliesRowMajorMatrices) {
  const kernels::Matmul problem{{1, 2, 3}, hopper};
  const plan::HostArrays arrays{problem.buffers()};
  for (std::size_t k = 0; k < 3; ++k) {
    const auto value = static_cast<float>(k + 1);
    arrays.row<float>(kernels::Matmul::A)[k] = value;
    std::ranges::copy(std::array{value * 10, -1.0F}, arrays.row<float>(kernels::Matmul::B, k));
  }
  problem.reference(problem.split(1)[0], arrays);
  EXPECT_EQ(arrays.row<float>(kernels::Matmul::C)[0], 140);
  EXPECT_EQ(arrays.row<float>(kernels::Matmul::C)[1], -6);
}

TEST(Matmul, SaysWhichGpusHaveItsTensorCores) {
  EXPECT_NO_THROW(kernels::Matmul::require_tensor_cores(90));
  for (const int other : {75, 89, 100}) {
    EXPECT_THAT([&] { kernels::Matmul::require_tensor_cores(other); },
                testing::ThrowsMessage<NoDevice>(
                    testing::HasSubstr("this GPU is sm_" + std::to_string(other))));
  }
}

TEST(Spmv, MultipliesItsMatrix) {
  const kernels::Spmv problem{
      kernels::spmv::from_matrix({3, 4, {0, 2, 2, 3}, {0, 3, 1}, {1.5, -2, 4}}), hopper};
  const plan::HostArrays arrays = plan::solve_on_host(problem);
  const float* x = arrays.row<float>(kernels::Spmv::X);
  EXPECT_FLOAT_EQ(arrays.row<float>(kernels::Spmv::Y)[0], 1.5F * x[0] - 2 * x[3]);
  EXPECT_EQ(arrays.row<float>(kernels::Spmv::Y)[1], 0);
  EXPECT_FLOAT_EQ(arrays.row<float>(kernels::Spmv::Y)[2], 4 * x[1]);
  EXPECT_THROW(kernels::spmv::from_matrix({1, 1, {0, 1}, {0}, {1e300}}), InputError);
}

TEST(Spmv, GeneratedRowsAscendWithinTheMatrix) {
  for (const auto generate :
       {kernels::spmv::scattered, kernels::spmv::power_law, kernels::spmv::banded}) {
    const kernels::spmv::Source source = generate({3001, 997, 31});
    EXPECT_NEAR(source.offsets.back() / 3001.0, 31, 3);
    for (std::size_t row = 0; row < source.rows(); row += 10) {
      std::vector<int> indices(source.offsets[row + 1] - source.offsets[row]);
      std::vector<float> values(indices.size());
      source.write_row(row, indices, values);
      ASSERT_EQ(std::ranges::adjacent_find(indices, std::greater_equal{}), indices.end());
      ASSERT_TRUE(indices.front() >= 0 && indices.back() < 997);
    }
  }
}

TEST(Spmv, ChunksAreBalancedByEntriesEvenOnAPowerLaw) {
  const kernels::spmv::Source source = kernels::spmv::power_law({50'000, 50'000, 100});
  for (const Piece& piece : kernels::Spmv{source, hopper}.split(8)) {
    const double entries = source.offsets[piece.rows.end] - source.offsets[piece.rows.begin];
    EXPECT_NEAR(entries / source.offsets.back(), 1.0 / 8, 0.012);
  }
}

TEST(Spmv, EachTileAsksForPartOfALineOfEachMappedArray) {
  const kernels::Spmv problem{kernels::spmv::banded({3001, 997, 31}), hopper};
  const Piece whole = problem.split(1)[0];
  EXPECT_EQ(problem.footprint({whole}).short_loads, 0U);
  const BufferSet mapped =
      BufferSet{}.set(kernels::Spmv::Indices).set(kernels::Spmv::Values).set(kernels::Spmv::Y);
  EXPECT_EQ(problem.footprint({whole, mapped}).short_loads, 2 * whole.columns.size());
}

TEST(RandomWorkloads, SpanTheStatedRangeAndRepeatForASeed) {
  std::set<std::size_t> counts;
  std::vector<Bytes> sizes;
  for (std::size_t position = 0; position < 300; ++position) {
    const kernels::Synthetic::Recipe recipe = kernels::draw_recipe(9, position);
    const kernels::Synthetic problem{recipe, hopper};
    counts.insert(recipe.arrays.size());
    Bytes& size = sizes.emplace_back();
    for (const Buffer& buffer : problem.buffers()) size += buffer.size();
  }
  EXPECT_THAT(counts, testing::ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(std::ranges::min(sizes) / 1_MB, testing::AllOf(testing::Ge(1), testing::Le(1.2)));
  EXPECT_THAT(std::ranges::max(sizes) / 1_MB, testing::AllOf(testing::Ge(900), testing::Le(1001)));
  EXPECT_EQ(kernels::draw_recipe(9, 4).describe(), kernels::draw_recipe(9, 4).describe());
  EXPECT_NE(kernels::draw_recipe(9, 4).describe(), kernels::draw_recipe(10, 4).describe());
}

}  // namespace
}  // namespace overlap
