#pragma once

#include <cstddef>

#include "kernels/spmv/matrix/csr.hpp"

namespace overlap::kernels {

struct MatrixSummary {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t entries = 0;
  std::size_t longest_row = 0;
  double sum = 0;
  double norm = 0;  // Frobenius
};

MatrixSummary summarize(const CsrMatrix& matrix);

}  // namespace overlap::kernels
