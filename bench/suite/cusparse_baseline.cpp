#include "bench/suite/baselines.hpp"

#if __has_include(<cusparse.h>)

#include <cstdint>
#include <memory>

#include <cusparse.h>
#include <fmt/format.h>

#include "bench/suite/shared_library.hpp"
#include "kernels/spmv/spmv.hpp"

namespace overlap::harness {

Baseline cusparse_baseline(runtime::Context context) {
  const SharedLibrary cusparse{fmt::format("libcusparse.so.{}", CUSPARSE_VER_MAJOR)};
  const Arrays& arrays = context.memory.device;
  const auto length = [&](BufferId id) {
    return static_cast<std::int64_t>(arrays.buffers[id].row_bytes / sizeof(float));
  };

  cusparseHandle_t created = nullptr;
  OVERLAP_CHECKED(cusparse, cusparseCreate)(&created);
  const std::shared_ptr<cusparseContext> handle{created,
                                                OVERLAP_UNCHECKED(cusparse, cusparseDestroy)};
  OVERLAP_CHECKED(cusparse, cusparseSetStream)(created, context.streams[0]);

  cusparseSpMatDescr_t csr = nullptr;
  OVERLAP_CHECKED(cusparse, cusparseCreateCsr)
  (&csr, length(kernels::Spmv::Y), length(kernels::Spmv::X), length(kernels::Spmv::Values),
   arrays.row<int>(kernels::Spmv::Offsets), arrays.row<int>(kernels::Spmv::Indices),
   arrays.row<float>(kernels::Spmv::Values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
   CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  const std::shared_ptr<cusparseSpMatDescr> matrix{
      csr, OVERLAP_UNCHECKED(cusparse, cusparseDestroySpMat)};

  const auto vector = [&](BufferId id) {
    cusparseDnVecDescr_t dense = nullptr;
    OVERLAP_CHECKED(cusparse, cusparseCreateDnVec)(&dense, length(id), arrays.row<float>(id),
                                                   CUDA_R_32F);
    return std::shared_ptr<cusparseDnVecDescr>{dense,
                                               OVERLAP_UNCHECKED(cusparse, cusparseDestroyDnVec)};
  };
  // Sizing, preprocessing and multiplying take the same arguments, but for the last.
  const auto call = [handle, matrix, x = vector(kernels::Spmv::X), y = vector(kernels::Spmv::Y)](
                        auto function, auto last) {
    const float one = 1;
    const float zero = 0;
    function(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), x.get(), &zero,
             y.get(), CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, last);
  };

  std::size_t scratch_size = 0;
  call(OVERLAP_CHECKED(cusparse, cusparseSpMV_bufferSize), &scratch_size);
  const std::shared_ptr<std::byte> scratch = runtime::allocate_device(Bytes{scratch_size});
#if CUDART_VERSION >= 12040
  // Outside the timing, as our own tiles are.
  call(OVERLAP_CHECKED(cusparse, cusparseSpMV_preprocess), scratch.get());
#endif
  return {"cuSPARSE", Baseline::Result::OnDevice,
          timed_on(context.streams[0],
                   [call, scratch, multiply = OVERLAP_CHECKED(cusparse, cusparseSpMV)] {
                     call(multiply, scratch.get());
                   })};
}

}  // namespace overlap::harness

#else

overlap::harness::Baseline overlap::harness::cusparse_baseline(runtime::Context /*context*/) {
  throw LibraryMissing("cuSPARSE's header was missing when this program was built");
}

#endif
