#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "kernels/spmv/matrix/csr.hpp"

namespace overlap::kernels::spmv {

/// A sparse matrix whose entries are written on demand, since planning needs only its row lengths.
struct Source {
  std::size_t columns = 0;
  std::vector<int> offsets;
  std::function<void(std::size_t row, std::span<int> indices, std::span<float> values)> write_row;
  /// At least the sum of a row's absolute values, which scales its rounding error.
  std::function<double(std::size_t row)> magnitude;

  [[nodiscard]] std::size_t rows() const { return offsets.size() - 1; }
};

struct Pattern {
  std::size_t rows;
  std::size_t columns;
  std::size_t entries_per_row;  // on average
};

/// Rows of equal length, each spread over all columns.
Source scattered(Pattern pattern);
/// The same, with lengths from a Pareto distribution: most rows are short and a few are full.
Source power_law(Pattern pattern);
/// Adjacent columns around the diagonal.
Source banded(Pattern pattern);
/// Throws `InputError` if its products could overflow single precision.
Source from_matrix(CsrMatrix matrix);

}  // namespace overlap::kernels::spmv
