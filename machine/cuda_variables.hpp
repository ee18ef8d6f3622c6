#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace overlap::machine {

/// An environment variable that changes what CUDA's transfers and launches cost.
struct CudaVariable {
  std::string_view name;
  std::string_view effect;
  /// Whether a value keeps work from overlapping, or slows it.
  bool (*harms)(std::string_view value);
  /// A program is not normally run so, and what was measured then holds for no other run.
  bool is_for_debugging = false;
};

inline constexpr std::array cuda_variables{
    CudaVariable{"CUDA_LAUNCH_BLOCKING", "makes each launch wait for its kernel",
                 [](std::string_view value) { return !value.empty() && value != "0"; }, true},
    CudaVariable{"CUDA_DEVICE_MAX_CONNECTIONS", "sets how many queues the streams share",
                 [](std::string_view value) { return value.size() == 1 && value < "8"; }},
    CudaVariable{"CUDA_DEVICE_MAX_COPY_CONNECTIONS", "sets how many queues the copies share",
                 [](std::string_view value) { return value == "1"; }},
    CudaVariable{"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "gives an MPS client part of the GPU",
                 [](std::string_view value) { return value != "100"; }},
    CudaVariable{"CUDA_INJECTION64_PATH", "loads a tool that intercepts each call",
                 [](std::string_view value) { return !value.empty(); }, true},
    CudaVariable{"CUDA_SCALE_LAUNCH_QUEUES", "sets how far the host can run ahead",
                 [](std::string_view /*value*/) { return false; }},
};

/// Null if the variable is not one of these.
inline const CudaVariable* find_cuda_variable(std::string_view name) {
  const auto* const found = std::ranges::find(cuda_variables, name, &CudaVariable::name);
  return found == cuda_variables.end() ? nullptr : found;
}

}  // namespace overlap::machine
