#include "bench/suite/baselines.hpp"
#include "validation/ordinary_kernel.hpp"

#if __has_include(<cufft.h>)

#include <algorithm>
#include <complex>
#include <map>
#include <numbers>

#include <cufft.h>

#include "bench/suite/shared_library.hpp"

namespace overlap::validation {
namespace {

constexpr std::size_t points = 1024;
using Complex = std::complex<float>;

/// A plan is for one count of signals, and one stream at a time.
class FftPlans {
 public:
  FftPlans() = default;
  FftPlans(const FftPlans&) = delete;
  FftPlans& operator=(const FftPlans&) = delete;
  ~FftPlans() {
    for (const auto& [key, plan] : plans_) destroy_(plan);
  }

  void transform(const Complex* in, Complex* out, const Chunk& chunk) {
    const std::pair key{chunk.size(), chunk.stream};
    if (!plans_.contains(key)) {
      cufftHandle plan = 0;
      OVERLAP_CHECKED(cufft_, cufftPlan1d)(&plan, static_cast<int>(points), CUFFT_C2C,
                                           static_cast<int>(chunk.size()));
      plans_[key] = plan;
      OVERLAP_CHECKED(cufft_, cufftSetStream)(plan, chunk.stream);
    }
    // A complex transform out of place does not write its input.
    execute_(plans_[key], reinterpret_cast<cufftComplex*>(const_cast<Complex*>(in)),
             reinterpret_cast<cufftComplex*>(out), CUFFT_FORWARD);
  }

 private:
  harness::SharedLibrary cufft_{"libcufft.so." + std::to_string(CUFFT_VER_MAJOR)};
  std::function<void(cufftHandle, cufftComplex*, cufftComplex*, int)> execute_ =
      OVERLAP_CHECKED(cufft_, cufftExecC2C);
  decltype(&cufftDestroy) destroy_ = OVERLAP_UNCHECKED(cufft_, cufftDestroy);
  std::map<std::pair<std::size_t, StreamHandle>, cufftHandle> plans_;
};

/// Transforms every `stride`-th value, by halves.
// NOLINTNEXTLINE(misc-no-recursion): it is ten deep
void transform_on_cpu(const Complex* in, Complex* out, std::size_t stride = 1) {
  static const std::vector<Complex> roots = [] {
    std::vector<Complex> all(points / 2);
    for (std::size_t k = 0; k < all.size(); ++k)
      all[k] = Complex{std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / points)};
    return all;
  }();
  const std::size_t half = points / stride / 2;
  if (half == 0) {
    *out = *in;
    return;
  }
  transform_on_cpu(in, out, 2 * stride);
  transform_on_cpu(in + stride, out + half, 2 * stride);
  for (std::size_t k = 0; k < half; ++k) {
    const Complex odd = roots[k * stride] * out[half + k];
    out[half + k] = out[k] - odd;
    out[k] += odd;
  }
}

}  // namespace

std::unique_ptr<OwnedJob> fft(std::size_t bytes) {
  const auto plans = std::make_shared<FftPlans>();
  const std::size_t count = bytes / (2 * points * sizeof(Complex));
  auto owned = std::make_unique<OwnedJob>(count);
  const auto signals =
      owned->job.in("signals", owned->random(count * points, [](std::uint64_t bits) {
        return Complex{OwnedJob::unit_float(bits), OwnedJob::unit_float(bits >> 32U)};
      }));
  const auto spectra = owned->job.out("spectra", owned->blank<Complex>(count * points));
  owned->job.on_gpu([=](const Chunk& chunk) {
    plans->transform(chunk[signals] + chunk.begin * points, chunk[spectra] + chunk.begin * points,
                     chunk);
  });
  const auto on_cpu = [=](const Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i)
      transform_on_cpu(chunk[signals] + i * points, chunk[spectra] + i * points);
  };
  owned->job.on_cpu(on_cpu, 1e-3);
  return owned;
}

}  // namespace overlap::validation

#else

std::unique_ptr<overlap::validation::OwnedJob> overlap::validation::fft(std::size_t /*bytes*/) {
  throw harness::LibraryMissing("this build had no cuFFT header");
}

#endif
