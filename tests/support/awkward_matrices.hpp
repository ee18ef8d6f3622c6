#pragma once

#include <cstdint>
#include <vector>

#include "kernels/spmv/matrix/csr.hpp"

namespace overlap::test {

inline kernels::CsrMatrix with_row_lengths(const std::vector<int>& lengths, int columns) {
  kernels::CsrMatrix matrix{lengths.size(), static_cast<std::size_t>(columns), {0}, {}, {}};
  for (const int length : lengths) {
    for (std::int64_t i = 0; i < length; ++i) {
      matrix.indices.push_back(static_cast<std::int32_t>(i * columns / length));
      matrix.values.push_back(static_cast<double>(matrix.values.size() % 7) - 2.5);
    }
    matrix.offsets.push_back(static_cast<std::int32_t>(matrix.indices.size()));
  }
  return matrix;
}

/// No entries at all; runs of empty rows around one huge row; rows that just fill or overflow a
/// tile; and an x too wide for any GPU's shared memory.
inline std::vector<kernels::CsrMatrix> awkward_matrices() {
  std::vector<int> one_huge_row(1500);
  one_huge_row[700] = 90'001;
  one_huge_row[1499] = 3;
  return {with_row_lengths({0, 0, 0}, 5), with_row_lengths(one_huge_row, 100'000),
          with_row_lengths({2048, 1, 2047, 2049, 0, 4096, 5, 1, 1, 1900, 1, 1}, 5000),
          with_row_lengths(std::vector<int>(300, 41), 700'001)};
}

}  // namespace overlap::test
