#include "overlap/runtime/check.hpp"

#include <filesystem>
#include <string>

#include <fmt/format.h>

namespace overlap {

void throw_cuda_error(cudaError_t status, const char* call, const char* file, int line) {
  ignore_cuda(status);
  const std::string message =
      fmt::format("{} ({}) in {} at {}:{}", cudaGetErrorString(status), cudaGetErrorName(status),
                  call, std::filesystem::path{file}.filename().string(), line);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw CudaError(message);
}

}  // namespace overlap
