#pragma once

#include <filesystem>

#include "kernels/spmv/matrix/csr.hpp"

namespace overlap::kernels {

/// Reads a real, integer or pattern matrix from a Matrix Market file, plain or gzipped. Symmetric
/// entries are mirrored and duplicates summed. Throws `InputError` with the file, line and cause.
CsrMatrix read_matrix_market(const std::filesystem::path& path);

}  // namespace overlap::kernels
