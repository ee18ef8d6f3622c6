// cuFFT as the kernel: a plan for each stream, with its work area within the runner's budget.

#include <cmath>

#include <cufft.h>

#include "race.hpp"

namespace {

/// With so large a prime factor, cuFFT needs a work area several times the size of the data.
constexpr int points = 1009 * 16;

void check(cufftResult result) {
  if (result != CUFFT_SUCCESS)
    throw std::runtime_error("cuFFT failed with " + std::to_string(result));
}

class FftPlan {
 public:
  explicit FftPlan(std::size_t signals) {
    check(cufftCreate(&handle_));
    check(cufftSetAutoAllocation(handle_, 0));
    check(cufftMakePlan1d(handle_, points, CUFFT_C2C, static_cast<int>(signals), &work_size_));
  }
  FftPlan(std::size_t signals, void* work_area, cudaStream_t stream) : FftPlan(signals) {
    check(cufftSetWorkArea(handle_, work_area));
    check(cufftSetStream(handle_, stream));
  }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() { cufftDestroy(handle_); }

  [[nodiscard]] std::size_t work_size() const { return work_size_; }
  /// A complex transform out of place does not write its input.
  void transform(const cufftComplex* in, cufftComplex* out) const {
    check(cufftExecC2C(handle_, const_cast<cufftComplex*>(in), out, CUFFT_FORWARD));
  }

 private:
  cufftHandle handle_ = 0;
  std::size_t work_size_ = 0;
};

}  // namespace

int main() try {
  using namespace overlap::literals;
  constexpr std::size_t count = 2048;
  // Signal s is an impulse of height s + 1, whose spectrum has that magnitude everywhere.
  overlap::PinnedVector<cufftComplex> signals(count * points);
  overlap::PinnedVector<cufftComplex> spectra(signals.size());
  for (std::size_t s = 0; s < count; ++s) signals[s * points + s].x = static_cast<float>(s + 1);

  int plans_made = 0;
  overlap::Job job{count};
  const auto in = job.in("signals", signals);
  const auto out = job.out("spectra", spectra);
  job.needs_scratch([](std::size_t items) { return FftPlan{items}.work_size(); });
  const auto plan = job.per_stream([&](const overlap::Chunk& chunk) {
    ++plans_made;
    return FftPlan{chunk.size(), chunk.scratch.data(), chunk.stream};
  });
  job.on_gpu([=](const overlap::Chunk& chunk) {
    chunk[plan].transform(chunk[in] + chunk.begin * points, chunk[out] + chunk.begin * points);
  });
  overlap::Runner runner{job, {.budget = 256_MB}};

  constexpr std::size_t parts = 32;
  constexpr std::size_t size = count / parts * points;
  const std::size_t work_size = FftPlan{count / parts}.work_size();
  const auto buffers = on_device<cufftComplex>(6 * size);
  const auto work_areas = on_device<std::byte>(3 * work_size);
  std::vector<std::unique_ptr<FftPlan>> plans;
  on_three_streams(3, [&](std::size_t slot, cudaStream_t stream) {
    plans.push_back(
        std::make_unique<FftPlan>(count / parts, work_areas.get() + slot * work_size, stream));
  });
  const auto by_hand = [&] {
    on_three_streams(parts, [&](std::size_t part, cudaStream_t stream) {
      cufftComplex* const buffer = buffers.get() + part % 3 * 2 * size;
      copy(buffer, &signals[part * size], size, stream);
      plans[part % 3]->transform(buffer, buffer + size);
      copy(&spectra[part * size], buffer + size, size, stream);
    });
  };

  const auto is_right = [&] {
    for (std::size_t i = 0; i < spectra.size(); ++i) {
      const std::size_t height = i / points + 1;
      if (!(std::abs(std::hypot(spectra[i].x, spectra[i].y) / static_cast<float>(height) - 1) <
            1e-3))
        return false;
    }
    return true;
  };
  race(
      "FFT", {{"with overlap", [&] { runner.run(); }}, {"on three streams", by_hand}},
      [&] { std::ranges::fill(spectra, cufftComplex{}); }, is_right);
  show_choice("FFT", runner.choice());
  std::printf(
      "FFT: %d plans were set up, and one for all the signals would need %.0f MB of scratch\n",
      plans_made, static_cast<double>(FftPlan{count}.work_size()) / 1e6);
} catch (const std::exception& error) {
  return fail(error);
}
