#include "kernels/spmv/matrix/entries.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::kernels::market {
namespace {

constexpr std::size_t most_bands = 32;

/// Sorts each row by column and sums its duplicates, closing the gaps that they leave.
void merge_rows(CsrMatrix& matrix) {
  auto& [rows, columns, offsets, indices, values] = matrix;
  std::vector<std::pair<std::int32_t, double>> sorted;
  std::int32_t kept = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::int32_t begin = std::exchange(offsets[row], kept);
    const std::int32_t end = offsets[row + 1];
    sorted.clear();
    sorted.reserve(end - begin);
    for (std::int32_t i = begin; i < end; ++i) sorted.emplace_back(indices[i], values[i]);
    // Values break ties, so that a sum does not depend on the order of the file.
    if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);

    for (const auto& [column, value] : sorted) {
      if (kept == offsets[row] || indices[kept - 1] != column) {
        indices[kept] = column;
        values[kept++] = value;
        continue;
      }
      values[kept - 1] += value;
      if (!std::isfinite(values[kept - 1])) {
        throw InputError(fmt::format(
            "the sum of the entries at ({}, {}) is out of a double's range", row + 1, column + 1));
      }
    }
  }
  offsets[rows] = kept;
  indices.resize(kept);
  values.resize(kept);
}

}  // namespace

Entries::Entries(const Size& size, Symmetry symmetry)
    : size_(size),
      symmetry_(symmetry),
      band_bits_(static_cast<int>(std::bit_width(size.rows / most_bands))),
      bands_((size.rows >> band_bits_) + 1) {}

void Entries::add(const Entry& entry) {
  const auto [row, column, value] = entry;
  const bool skew = symmetry_ == Symmetry::skew;
  if (skew && row == column && value != 0) {
    throw InputError("a skew-symmetric matrix has only zeros on its diagonal");
  }
  bands_[row >> band_bits_].listed.push(entry);
  ++count_;
  if (symmetry_ != Symmetry::general && row != column) {
    bands_[column >> band_bits_].images.push({column, row, skew ? -value : value});
    ++count_;
    (row > column ? any_below_ : any_above_) = true;
  }
  if (count_ > max_count) {
    throw InputError(fmt::format("once mirrored, the entries pass the limit of {}", max_count));
  }
}

std::optional<Entry> Entries::find_mirrored_pair() const {
  if (!straddle_diagonal()) return std::nullopt;
  std::vector<std::pair<std::int32_t, std::int32_t>> taken;
  std::optional<Entry> found;
  for (const Band& band : bands_) {
    taken.clear();
    band.images.for_each([&](const Entry& image) { taken.emplace_back(image.row, image.column); });
    std::ranges::sort(taken);
    band.listed.for_each([&](const Entry& entry) {
      if (std::ranges::binary_search(taken, std::pair{entry.row, entry.column})) found = entry;
    });
  }
  return found;
}

CsrMatrix Entries::compress() && {
  CsrMatrix matrix{size_.rows, size_.columns, zeros<std::int32_t>(size_.rows + 1),
                   zeros<std::int32_t>(count_), zeros<double>(count_)};
  const auto for_each_entry = [&](auto visit) {
    for (const Band& band : bands_) {
      band.listed.for_each(visit);
      band.images.for_each(visit);
    }
  };

  // A counting sort. Each row's cursor starts at its beginning, and stops at the next row's.
  const std::span cursors = std::span{matrix.offsets}.subspan(1);
  for_each_entry([&](const Entry& entry) { ++cursors[entry.row]; });
  std::int32_t total = 0;
  for (std::int32_t& cursor : cursors) cursor = std::exchange(total, total + cursor);
  for_each_entry([&](const Entry& entry) {
    const std::int32_t place = cursors[entry.row]++;
    matrix.indices[place] = entry.column;
    matrix.values[place] = entry.value;
  });

  bands_.clear();  // makes room for sorting a row that is most of the matrix
  merge_rows(matrix);
  return matrix;
}

}  // namespace overlap::kernels::market
