#include "bench/suite/baselines.hpp"
#include "validation/ordinary_kernel.hpp"

#if __has_include(<cublas_v2.h>)

#include <algorithm>
#include <array>

#include <cublas_v2.h>
#include <fmt/format.h>

#include "bench/suite/shared_library.hpp"

/// A tall matrix times a small square one.
std::unique_ptr<overlap::validation::OwnedJob> overlap::validation::sgemm(std::size_t bytes) {
  constexpr std::size_t width = 128;
  const harness::SharedLibrary cublas{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)};
  cublasHandle_t created = nullptr;
  OVERLAP_CHECKED(cublas, cublasCreate_v2)(&created);
  const std::shared_ptr<cublasContext> handle{created, OVERLAP_UNCHECKED(cublas, cublasDestroy_v2)};

  const std::size_t rows = bytes / (8 * width);
  auto owned = std::make_unique<OwnedJob>(rows);
  const auto a = owned->job.in("a", owned->random_floats(rows * width));
  const auto b = owned->job.in("b", owned->random_floats(width * width), whole());
  const auto c = owned->job.out("c", owned->blank<float>(rows * width));
  owned->job.on_gpu([=, set_stream = OVERLAP_CHECKED(cublas, cublasSetStream_v2),
                     multiply = OVERLAP_CHECKED(cublas, cublasSgemm_v2)](const Chunk& chunk) {
    constexpr float one = 1;
    constexpr float zero = 0;
    constexpr int n = width;
    set_stream(handle.get(), chunk.stream);
    // cuBLAS is column-major, so it is asked for the transpose of C.
    multiply(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, static_cast<int>(chunk.size()), n, &one,
             chunk[b], n, chunk[a] + chunk.begin * width, n, &zero, chunk[c] + chunk.begin * width,
             n);
  });
  const auto on_cpu = [=](const Chunk& chunk) {
    for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
      std::array<float, width> sums{};
      for (std::size_t k = 0; k < width; ++k) {
        const float factor = chunk[a][row * width + k];
        const float* const term = chunk[b] + k * width;
        for (std::size_t column = 0; column < width; ++column)
          sums[column] += factor * term[column];
      }
      std::ranges::copy(sums, chunk[c] + row * width);
    }
  };
  owned->job.on_cpu(on_cpu, Tolerance{.relative = 1e-4});
  return owned;
}

#else

std::unique_ptr<overlap::validation::OwnedJob> overlap::validation::sgemm(std::size_t /*bytes*/) {
  throw harness::LibraryMissing("this build had no cuBLAS header");
}

#endif
