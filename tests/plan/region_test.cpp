#include <array>
#include <random>

#include <gtest/gtest.h>

#include "plan/region_map.hpp"

namespace overlap {
namespace {

TEST(SplitEvenly, TilesTheRangeAtGranulesWithNearlyEqualParts) {
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 500; ++trial) {
    const std::size_t count = 1 + random() % 5000;
    const std::size_t parts = 1 + random() % 70;
    const std::size_t granule = 1 + random() % 40;
    const std::vector<Range> ranges = split_evenly(count, parts, granule);
    ASSERT_EQ(ranges.size(), std::min(parts, ceil_div(count, granule)));
    std::size_t next = 0;
    for (const Range range : ranges) {
      EXPECT_EQ(range.begin, next);
      EXPECT_EQ(range.begin % granule, 0U);
      EXPECT_GT(range.size(), 0U);
      EXPECT_LE(range.size(), count / ranges.size() + 2 * granule);
      next = range.end;
    }
    EXPECT_EQ(next, count);
  }
}

constexpr std::size_t side = 12;
using Grid = std::array<std::array<int, side>, side>;

void paint(Grid& grid, Region region, const auto& change) {
  for (std::size_t row = region.rows.begin; row < region.rows.end; ++row) {
    for (std::size_t byte = region.bytes.begin; byte < region.bytes.end; ++byte) {
      grid[row][byte] = change(grid[row][byte]);
    }
  }
}

TEST(RegionMap, AgreesWithAPaintedGrid) {
  std::mt19937_64 random{2};
  const auto draw_range = [&] {
    const std::size_t begin = random() % side;
    return Range{begin, begin + random() % (side - begin + 1)};
  };
  constexpr Region all{{0, side}, {0, side}};
  for (int trial = 0; trial < 200; ++trial) {
    plan::RegionMap<int> map;
    Grid expected{};
    for (int turn = 0; turn < 9; ++turn) {
      const int value = static_cast<int>(random() % 4);  // zero erases
      const Region region{draw_range(), draw_range()};
      map.assign(region, value > 0 ? std::optional{value} : std::nullopt);
      paint(expected, region, [&](int) { return value; });
    }
    Grid seen{};
    map.visit(all, [&](Region part, std::optional<int> value) {
      paint(seen, part, [&](int old) { return old + value.value_or(0); });
    });
    ASSERT_EQ(seen, expected);

    for (const Region gap : map.gaps(all)) paint(seen, gap, [](int old) { return old - 100; });
    paint(expected, all, [](int old) { return old == 0 ? -100 : old; });
    ASSERT_EQ(seen, expected);
  }
}

TEST(RegionMap, HoldsABufferThatArrivedInChunksAsOnePart) {
  plan::RegionMap<bool> map;
  for (const std::size_t chunk : {0, 2, 3, 1})
    map.assign({{0, 1}, {10 * chunk, 10 * chunk + 10}}, true);
  int parts = 0;
  map.visit({{0, 1}, {0, 40}}, [&](Region, std::optional<bool>) { ++parts; });
  EXPECT_EQ(parts, 1);
}

TEST(RegionMap, MergesAGapThatSpansBands) {
  plan::RegionMap<int> map;
  map.assign({{0, 2}, {0, 4}}, 1);
  map.assign({{2, 5}, {0, 4}}, 2);
  EXPECT_EQ(map.gaps({{0, 5}, {0, 9}}), (std::vector<Region>{{{0, 5}, {4, 9}}}));
}

}  // namespace
}  // namespace overlap
