#include "overlap/matrix/entries.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::market {
namespace {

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
      } else if (!std::isfinite(values[kept - 1] += value)) {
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

void Entries::add(const Entry& entry) {
  if (symmetry_ == Symmetry::skew && entry.row == entry.column && entry.value != 0) {
    throw InputError("a skew-symmetric matrix has only zeros on its diagonal");
  }
  listed_.push_back(entry);
  if (symmetry_ == Symmetry::general) return;
  below_ += entry.row > entry.column ? 1 : 0;
  above_ += entry.row < entry.column ? 1 : 0;
  if (mirrored_count() > max_count) {
    throw InputError(fmt::format("once mirrored, the entries pass the limit of {}", max_count));
  }
}

std::optional<Entry> Entries::find_mirrored_pair() const {
  if (!straddle_diagonal()) return std::nullopt;
  std::vector<std::pair<std::int32_t, std::int32_t>> images;
  images.reserve(above_);
  for (const Entry& entry : listed_) {
    if (entry.row < entry.column) images.emplace_back(entry.column, entry.row);
  }
  std::ranges::sort(images);
  for (const Entry& entry : listed_) {
    if (std::ranges::binary_search(images, std::pair{entry.row, entry.column})) return entry;
  }
  return std::nullopt;
}

template <class Visit>
void Entries::for_each_mirrored(Visit visit) const {
  const double sign = symmetry_ == Symmetry::skew ? -1 : 1;
  for (const auto& [row, column, value] : listed_) {
    visit(Entry{row, column, value});
    if (symmetry_ != Symmetry::general && row != column) visit(Entry{column, row, sign * value});
  }
}

CsrMatrix Entries::compress(std::size_t rows, std::size_t columns) && {
  CsrMatrix matrix{rows, columns, std::vector<std::int32_t>(rows + 1),
                   std::vector<std::int32_t>(mirrored_count()),
                   std::vector<double>(mirrored_count())};

  // A counting sort. Each row's cursor starts at its beginning, and stops at the next row's.
  const std::span cursors = std::span{matrix.offsets}.subspan(1);
  for_each_mirrored([&](const Entry& entry) { ++cursors[entry.row]; });
  std::int32_t total = 0;
  for (std::int32_t& cursor : cursors) cursor = std::exchange(total, total + cursor);
  for_each_mirrored([&](const Entry& entry) {
    const std::int32_t place = cursors[entry.row]++;
    matrix.indices[place] = entry.column;
    matrix.values[place] = entry.value;
  });

  listed_.clear();  // makes room for sorting a row that is most of the matrix
  merge_rows(matrix);
  return matrix;
}

}  // namespace overlap::market
