#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "overlap/plan/units.hpp"

namespace overlap {

template <class T>
constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The half-open interval [begin, end).
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr Range scaled(std::size_t factor) const {
    return {begin * factor, end * factor};
  }
  friend constexpr bool operator==(Range, Range) = default;
};

constexpr Range intersect(Range a, Range b) {
  const std::size_t begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

/// The least range that holds both.
constexpr Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// A rectangle of a buffer: the same bytes of each of some rows. A flat buffer has one row.
struct Region {
  Range rows;
  Range bytes;

  [[nodiscard]] constexpr Bytes size() const { return Bytes{rows.size() * bytes.size()}; }
  [[nodiscard]] constexpr bool empty() const { return rows.empty() || bytes.empty(); }
  friend constexpr bool operator==(Region, Region) = default;
};

/// The region that holds the given elements of a two-dimensional array of `T`.
template <class T>
constexpr Region elements(Range rows, Range columns) {
  return {rows, columns.scaled(sizeof(T))};
}

/// The region that holds the given elements of a flat array of `T`.
template <class T>
constexpr Region elements(Range range) {
  return elements<T>({0, 1}, range);
}

/// Cuts [0, count) into `parts` ranges of nearly equal size, at multiples of `granule`. There are
/// fewer ranges when there are fewer granules.
std::vector<Range> split_evenly(std::size_t count, std::size_t parts, std::size_t granule = 1);

}  // namespace overlap
