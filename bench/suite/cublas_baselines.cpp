#include "bench/suite/baselines.hpp"

#if __has_include(<cublasXt.h>)

#include <algorithm>
#include <memory>

#include <cublasXt.h>
#include <cublas_v2.h>
#include <fmt/format.h>

#include "bench/suite/shared_library.hpp"
#include "kernels/matmul/matmul.hpp"

namespace overlap::harness {
namespace {

constexpr float one = 1;
constexpr float zero = 0;

/// cuBLAS is column-major, so it is asked for the transpose of C, which is B' A'.
template <class Count, class Gemm, class Handle>
auto product(Gemm gemm, const std::shared_ptr<Handle>& handle, kernels::Matmul::Size size,
             const Arrays& arrays) {
  return [=] {
    const auto pitch = [&](BufferId id) { return static_cast<Count>(arrays.pitch<float>(id)); };
    gemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, static_cast<Count>(size.columns),
         static_cast<Count>(size.rows), static_cast<Count>(size.depth), &one,
         arrays.row<float>(kernels::Matmul::B), pitch(kernels::Matmul::B),
         arrays.row<float>(kernels::Matmul::A), pitch(kernels::Matmul::A), &zero,
         arrays.row<float>(kernels::Matmul::C), pitch(kernels::Matmul::C));
  };
}

/// The default math mode is true FP32.
Baseline on_device(const SharedLibrary& cublas, kernels::Matmul::Size size,
                   runtime::Context context) {
  cublasHandle_t created = nullptr;
  OVERLAP_CHECKED(cublas, cublasCreate_v2)(&created);
  const std::shared_ptr<cublasContext> handle{created, OVERLAP_UNCHECKED(cublas, cublasDestroy_v2)};
  OVERLAP_CHECKED(cublas, cublasSetStream_v2)(created, context.streams[0]);
  return {"cuBLAS", Baseline::Result::OnDevice,
          timed_on(context.streams[0], product<int>(OVERLAP_CHECKED(cublas, cublasSgemm_v2), handle,
                                                    size, context.memory.device))};
}

Baseline host_to_host(const SharedLibrary& cublas, kernels::Matmul::Size size,
                      runtime::Context context) {
  cublasXtHandle_t created = nullptr;
  OVERLAP_CHECKED(cublas, cublasXtCreate)(&created);
  const std::shared_ptr<cublasXtContext> handle{created,
                                                OVERLAP_UNCHECKED(cublas, cublasXtDestroy)};
  int device = 0;
  OVERLAP_CUDA(cudaGetDevice(&device));
  OVERLAP_CHECKED(cublas, cublasXtDeviceSelect)(created, 1, &device);

  // The call returns when C is in host memory.
  const auto run = [multiply = product<std::size_t>(OVERLAP_CHECKED(cublas, cublasXtSgemm), handle,
                                                    size, context.memory.host)] {
    return runtime::time_on_host(multiply, [] {});
  };
  const auto set_tile = OVERLAP_CHECKED(cublas, cublasXtSetBlockDim);
  const std::size_t longest = std::max({size.rows, size.columns, size.depth});
  std::pair best{Seconds::max(), 0};
  for (const std::size_t parts : {1, 2, 3, 4}) {
    const auto tile = static_cast<int>(
        std::min<std::size_t>(round_up<std::size_t>(ceil_div(longest, parts), 128), 8192 / parts));
    set_tile(created, tile);
    for (int attempt = 0; attempt < 4; ++attempt) best = std::min(best, {run().total, tile});
  }
  set_tile(created, best.second);
  return {fmt::format("cuBLASXt tile {}", best.second), Baseline::Result::OnHost, run};
}

}  // namespace

std::vector<Baseline> cublas_baselines(const kernels::Matmul& problem, runtime::Context context) {
  const SharedLibrary cublas{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)};
  return {on_device(cublas, problem.size(), context),
          host_to_host(cublas, problem.size(), context)};
}

}  // namespace overlap::harness

#else

std::vector<overlap::harness::Baseline> overlap::harness::cublas_baselines(
    const kernels::Matmul& /*problem*/, runtime::Context /*context*/) {
  throw LibraryMissing("cuBLAS's headers were missing when this program was built");
}

#endif
