#include "overlap/cli/gpu.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::cli {

std::size_t count_gpus() { throw NoDevice::built_without_cuda(); }

Machine open_gpu(int /*index*/, Console& /*console*/) { throw NoDevice::built_without_cuda(); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps the machine
ProfileRecord calibrate_gpu(Machine /*machine*/, Console& /*console*/) {
  throw NoDevice::built_without_cuda();
}

std::unique_ptr<Copier> open_copier(int /*index*/) { throw NoDevice::built_without_cuda(); }

BenchOutcome bench_gpu(const Machine& /*machine*/, std::span<const BenchItem> /*items*/,
                       const BenchOptions& /*options*/, Console& /*console*/) {
  throw NoDevice::built_without_cuda();
}

CalibratedBench calibrate_and_bench_gpu(const Machine& /*machine*/,
                                        std::span<const BenchItem> /*items*/,
                                        const BenchOptions& /*options*/, Console& /*console*/) {
  throw NoDevice::built_without_cuda();
}

}  // namespace overlap::cli
