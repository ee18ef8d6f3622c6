// Waits for the GPU after each of many short kernels.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr int steps = 4000;
  const HostArray state{100'000, false};
  const DeviceArray buffer{state.size()};

  timed([&] {
    COPY(buffer, state, nullptr);
    for (int step = 0; step < steps; ++step) {
      launch_mix(buffer, buffer, 1000, nullptr);
      if (!form.unsync) check(cudaDeviceSynchronize());
    }
    COPY(state, buffer, nullptr);
  });
  return state.sum();
}
