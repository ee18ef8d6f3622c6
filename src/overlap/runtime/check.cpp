#include "overlap/runtime/check.hpp"

#include <string>

#include <fmt/format.h>

namespace overlap {

void throw_cuda_error(cudaError_t status, const char* call, const char* file, int line) {
  ignore_cuda(status);
  const std::string message = fmt::format("{} ({}) in {} at {}:{}", cudaGetErrorString(status),
                                          cudaGetErrorName(status), call, file, line);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw CudaError(message);
}

}  // namespace overlap
