#include "kernels/spmv/matrix/summary.hpp"

#include <algorithm>
#include <cmath>

namespace overlap::kernels {
namespace {

std::size_t longest_row(const CsrMatrix& matrix) {
  std::int32_t longest = 0;
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    longest = std::max(longest, matrix.offsets[row + 1] - matrix.offsets[row]);
  }
  return static_cast<std::size_t>(longest);
}

/// Neumaier's summation, as the entries of a matrix often cancel.
double compensated_sum(const std::vector<double>& values) {
  long double sum = 0;
  long double lost = 0;
  for (const long double value : values) {
    const long double next = sum + value;
    lost += std::abs(sum) >= std::abs(value) ? (sum - next) + value : (value - next) + sum;
    sum = next;
  }
  return static_cast<double>(sum + lost);
}

double euclidean_norm(const std::vector<double>& values) {
  long double squares = 0;  // has the range for the square of any double
  for (const long double value : values) squares += value * value;
  return static_cast<double>(std::sqrt(squares));
}

}  // namespace

MatrixSummary summarize(const CsrMatrix& matrix) {
  return {.rows = matrix.rows,
          .columns = matrix.columns,
          .entries = matrix.values.size(),
          .longest_row = longest_row(matrix),
          .sum = compensated_sum(matrix.values),
          .norm = euclidean_norm(matrix.values)};
}

}  // namespace overlap::kernels
