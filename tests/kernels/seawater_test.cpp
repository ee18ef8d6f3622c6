#include <array>
#include <random>

#include <gtest/gtest.h>

#include "kernels/buoydiff/buoydiff.hpp"
#include "kernels/seawater/reference.hpp"
#include "kernels/seawater/water.hpp"
#include "kernels/state/state.hpp"
#include "plan/host_arrays.hpp"

namespace overlap::kernels::seawater {
namespace {

// From MITgcm and pop-tools: salinity, temperature, pressure, density.
constexpr std::array<std::array<double, 4>, 4> published{{{35, 25, 2000, 1031.654229},
                                                          {20, 20, 1000, 1017.726743},
                                                          {40, 12, 8000, 1062.928258},
                                                          {35, 20, 2000, 1033.213387}}};

TEST(Seawater, BothFormsGiveThePublishedDensities) {
  for (const auto& [salinity, temperature, pressure, density] : published) {
    EXPECT_NEAR(published_density(temperature, salinity, pressure).value, density, 5e-7);
    const Fraction kernels = Water{temperature, salinity / 1000}.density(pressure);
    EXPECT_NEAR(kernels.numerator / kernels.denominator, density, 5e-7);
  }
}

TEST(Seawater, BothFormsGiveTheSlopesThatDifferencesDo) {
  std::mt19937_64 random{1};
  const auto draw = [&](double low, double high) {
    return std::uniform_real_distribution{low, high}(random);
  };
  for (int trial = 0; trial < 200; ++trial) {
    const double t = draw(-1, 35);
    const double s = draw(5, 42);
    const double p = draw(0, 6000);
    const auto slope = [&](double dt, double ds) {
      return (published_density(t + dt, s + ds, p).value -
              published_density(t - dt, s - ds, p).value) /
             (2 * (dt + ds));
    };
    const Density density = published_density(t, s, p);
    EXPECT_NEAR(density.by_temperature, slope(1e-3, 0), 1e-8);
    EXPECT_NEAR(density.by_salinity, slope(0, 1e-3), 1e-8);

    const Water water{t, s / 1000};
    const auto quotient_rule = [&](Fraction parts) {
      return (parts.numerator - density.value * parts.denominator) / water.density(p).denominator;
    };
    EXPECT_NEAR(quotient_rule(water.by_temperature(p)), density.by_temperature, 1e-12);
    EXPECT_NEAR(quotient_rule(water.by_salinity(p)), density.by_salinity, 1e-12);
  }
}

TEST(Seawater, LevelsDeepenAtThePublishedPressure) {
  EXPECT_NEAR(pressure_at(1976.5347494), 2000, 1e-5);
  const std::vector<double> pressures = Ocean::of(1, 42).pressures;
  EXPECT_DOUBLE_EQ(pressures.front(), pressure_at(5));
  EXPECT_DOUBLE_EQ(pressures.back(), pressure_at(5500));
  EXPECT_LT(pressures[1] - pressures[0], (pressures[41] - pressures[40]) / 10);
}

TEST(State, WorksInTheOceanModelsUnitsAndClamps) {
  const kernels::State state{{3, {2000}}, true, {}};
  const plan::HostArrays arrays{state.buffers()};
  std::ranges::copy(std::array{25.0, -7.0, 25.0}, arrays.row<double>(kernels::State::Temperature));
  std::ranges::copy(std::array{0.035, 0.035, -1.0}, arrays.row<double>(kernels::State::Salinity));
  state.reference(state.split(1)[0], arrays);
  const double* density = arrays.row<double>(kernels::State::Density);
  EXPECT_NEAR(density[0], 1.031654229, 5e-10);
  EXPECT_DOUBLE_EQ(density[1], published_density(-2, 35, 2000).value / 1000);
  EXPECT_DOUBLE_EQ(density[2], published_density(25, 0, 2000).value / 1000);
  EXPECT_NEAR(arrays.row<double>(kernels::State::BySalinity)[0], 0.74, 0.01);
  EXPECT_NEAR(arrays.row<double>(kernels::State::ByTemperature)[0], -3.3e-4, 1e-5);
}

TEST(Buoydiff, GivesTheCheckColumnAndZeroBelowTheSeaFloor) {
  const kernels::Buoydiff buoydiff{{2, {50, 1000, 2000}}, {}};
  const plan::HostArrays arrays{buoydiff.buffers()};
  constexpr std::array temperature{20.0, 10.0, -3.0};
  constexpr std::array salinity{0.035, 0.0352, 0.0347};
  for (std::size_t level = 0; level < 3; ++level) {
    std::fill_n(arrays.row<double>(kernels::Buoydiff::Temperature, level), 2, temperature[level]);
    std::fill_n(arrays.row<double>(kernels::Buoydiff::Salinity, level), 2, salinity[level]);
  }
  std::ranges::copy(std::array{3, 2}, arrays.row<int>(kernels::Buoydiff::OceanLevels));
  buoydiff.reference(buoydiff.split(1)[0], arrays);

  constexpr std::array from_surface{0.0, 2.40220409, 3.93995000};
  constexpr std::array from_above{2.40220409, 1.38509427, 0.0};
  for (std::size_t level = 0; level < 3; ++level) {
    EXPECT_NEAR(arrays.row<double>(kernels::Buoydiff::FromSurface, level)[0], from_surface[level],
                1e-8);
    EXPECT_NEAR(arrays.row<double>(kernels::Buoydiff::FromAbove, level)[0], from_above[level],
                1e-8);
    EXPECT_NEAR(arrays.row<double>(kernels::Buoydiff::FromAbove, level)[1],
                level == 0 ? from_above[0] : 0, 1e-8);
  }
}

}  // namespace
}  // namespace overlap::kernels::seawater
