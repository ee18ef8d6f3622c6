// A trap for `unsync`: its sync is what orders a copy before a kernel on another stream.

#include <chrono>

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t blocks = 40;
  constexpr std::size_t size = 2'000'000;
  const HostArray inputs{blocks * size, true};
  const HostArray summary{size, true};
  const DeviceArray buffers{blocks * size};
  const DeviceArray means{size};
  const Stream copies;
  const Stream kernels;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  COPY(means, summary, nullptr);

  timed([&] {
    for (std::size_t block = 0; block < blocks; ++block) {
      COPY(part(buffers, block, size), part(inputs, block, size), copies);
      if (form.unsync) {
        printed::wait_for_event(event, copies, kernels);
      } else {
        check(cudaStreamSynchronize(copies));
      }
      launch_average(part(buffers, block, size), means, kernels);
      // The host's own work, such as logging.
      const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds{100};
      while (std::chrono::steady_clock::now() < until) {
      }
    }
    COPY(summary, means, kernels);
    check(cudaStreamSynchronize(kernels));
  });
  check(cudaEventDestroy(event));
  return summary.sum();
}
