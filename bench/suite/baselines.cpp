#include "bench/suite/baselines.hpp"

#include <algorithm>
#include <iterator>
#include <memory>

#include "kernels/matmul/matmul.hpp"
#include "kernels/spmv/spmv.hpp"

namespace overlap::harness {
namespace {

/// Reads half of the problem's bytes and writes as many: the least time that its traffic can take.
Baseline device_copy(const Problem& problem, cudaStream_t stream) {
  const Volume volume = Volume::of(problem.buffers());
  const Bytes size = (volume.in + volume.out) / 2;
  const std::shared_ptr<std::byte> from = runtime::allocate_device(size);
  const std::shared_ptr<std::byte> to = runtime::allocate_device(size);
  return {"device copy", Baseline::Result::None, timed_on(stream, [=] {
            OVERLAP_CUDA(cudaMemcpyAsync(to.get(), from.get(), size.count(),
                                         cudaMemcpyDeviceToDevice, stream));
          })};
}

}  // namespace

std::vector<Baseline> make_baselines(const Problem& problem, runtime::Context context,
                                     std::vector<std::string>& missing) {
  std::vector baselines{device_copy(problem, context.streams[0])};
  try {
    if (const auto* matmul = dynamic_cast<const kernels::Matmul*>(&problem)) {
      std::ranges::move(cublas_baselines(*matmul, context), std::back_inserter(baselines));
    } else if (dynamic_cast<const kernels::Spmv*>(&problem) != nullptr) {
      baselines.push_back(cusparse_baseline(context));
    }
  } catch (const LibraryMissing& error) {
    if (std::ranges::find(missing, error.what()) == missing.end())
      missing.emplace_back(error.what());
  }
  return baselines;
}

}  // namespace overlap::harness
