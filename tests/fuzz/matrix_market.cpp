// Any bytes must give an `InputError`, or a matrix that keeps the promises of `CsrMatrix`.

#include "kernels/spmv/matrix/matrix_market.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>

#include <sys/mman.h>
#include <unistd.h>

#include "overlap/plan/errors.hpp"

namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

std::filesystem::path file_holding(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && std::cmp_equal(pwrite(file, data, size, 0), size));
  return "/proc/self/fd/" + std::to_string(file);
}

void check(const overlap::kernels::CsrMatrix& matrix) {
  const auto& [rows, columns, offsets, indices, values] = matrix;
  require(offsets.size() == rows + 1 && offsets.front() == 0 && std::ranges::is_sorted(offsets));
  require(std::cmp_equal(offsets.back(), indices.size()) && indices.size() == values.size());
  for (std::size_t row = 0; row < rows; ++row) {
    std::int32_t previous = -1;
    for (std::int32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
      require(indices[i] > previous && std::cmp_less(indices[i], columns));
      require(std::isfinite(values[i]));
      previous = indices[i];
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr int keep = 0;
  constexpr int discard = -1;
  try {
    const overlap::kernels::CsrMatrix matrix =
        overlap::kernels::read_matrix_market(file_holding(data, size));
    check(matrix);
    return matrix.rows < 10'000 ? keep : discard;  // empty rows cost time and reach no new code
  } catch (const overlap::InputError&) {
    return keep;
  }
}
