#include "kernels/spmv/sources.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "kernels/random.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::kernels::spmv {
namespace {

constexpr std::size_t max_entries = 2'000'000'000;

template <class Length, class Column>
Source generate(Pattern pattern, Length length_of, Column column_of) {
  const auto require_room = [](std::size_t entries) {
    if (entries > max_entries)
      throw InputError(fmt::format("spmv takes at most {} entries", max_entries));
  };
  require_room(pattern.rows * pattern.entries_per_row);
  Source source{pattern.columns, {0}};
  std::size_t entries = 0;
  for (std::size_t row = 0; row < pattern.rows; ++row) {
    entries += length_of(row);
    require_room(entries);
    source.offsets.push_back(static_cast<int>(entries));
  }
  source.write_row = [=](std::size_t row, std::span<int> indices, std::span<float> values) {
    const RandomField random{row};
    for (std::size_t i = 0; i < indices.size(); ++i) {
      indices[i] = static_cast<int>(column_of(row, i, indices.size(), random.bits(2 * i)));
      values[i] = static_cast<float>(random.uniform(2 * i + 1, -1, 1));
    }
  };
  source.magnitude = [=](std::size_t row) { return static_cast<double>(length_of(row)); };
  return source;
}

/// One column from each of `length` equal stretches, so that they ascend and none repeats.
auto spread_over(std::size_t columns) {
  return [=](std::size_t /*row*/, std::size_t i, std::size_t length, std::uint64_t bits) {
    const std::size_t first = columns * i / length;
    return first + bits % (columns * (i + 1) / length - first);
  };
}

}  // namespace

Source scattered(Pattern pattern) {
  return generate(
      pattern, [=](std::size_t) { return pattern.entries_per_row; }, spread_over(pattern.columns));
}

Source power_law(Pattern pattern) {
  constexpr double exponent = 1.2;
  // The least length that gives the mean asked for, once rows are cut off at the matrix's width.
  const auto mean = static_cast<double>(pattern.entries_per_row);
  const auto widest = static_cast<double>(pattern.columns);
  double least = mean;
  for (int refinement = 0; refinement < 20; ++refinement) {
    least = mean * (exponent - 1) / (exponent - std::pow(least / widest, exponent - 1));
  }
  const auto length = [=, random = RandomField{pattern.rows}](std::size_t row) {
    const double drawn = least * std::pow(1 - random.uniform(row), -1 / exponent);
    return static_cast<std::size_t>(std::lround(std::min(drawn, widest)));
  };
  return generate(pattern, length, spread_over(pattern.columns));
}

Source banded(Pattern pattern) {
  const auto column = [=](std::size_t row, std::size_t i, std::size_t length, std::uint64_t) {
    const std::size_t diagonal = row * pattern.columns / pattern.rows;
    return std::min(diagonal - std::min(diagonal, length / 2), pattern.columns - length) + i;
  };
  return generate(pattern, [=](std::size_t) { return pattern.entries_per_row; }, column);
}

Source from_matrix(CsrMatrix matrix) {
  if (matrix.rows == 0 || matrix.columns == 0)
    throw InputError("the matrix has no rows or no columns");
  const auto held = std::make_shared<const CsrMatrix>(std::move(matrix));
  Source source{held->columns, held->offsets};
  source.write_row = [held](std::size_t row, std::span<int> indices, std::span<float> values) {
    std::copy_n(held->indices.begin() + held->offsets[row], indices.size(), indices.begin());
    std::copy_n(held->values.begin() + held->offsets[row], values.size(), values.begin());
  };
  source.magnitude = [held](std::size_t row) {
    double sum = 0;
    for (int i = held->offsets[row]; i < held->offsets[row + 1]; ++i) {
      sum += std::abs(held->values[i]);
    }
    return sum;
  };
  for (std::size_t row = 0; row < held->rows; ++row) {
    if (source.magnitude(row) <= std::numeric_limits<float>::max()) continue;
    throw InputError(fmt::format(
        "the values of row {} are too large for spmv, which works in single precision; scale them",
        row + 1));
  }
  return source;
}

}  // namespace overlap::kernels::spmv
