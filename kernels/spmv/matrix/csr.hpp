#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace overlap::kernels {

/// A sparse matrix in compressed rows. Within a row, columns ascend and none repeats.
struct CsrMatrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<std::int32_t> offsets;  // one more than there are rows
  std::vector<std::int32_t> indices;
  std::vector<double> values;
};

}  // namespace overlap::kernels
