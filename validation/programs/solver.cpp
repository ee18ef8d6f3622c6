// Brings its state home after each step, and sends it straight back.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr int steps = 50;
  constexpr std::size_t size = 4'000'000;
  const HostArray state{size, form.pin};
  const DeviceArray buffer{size};
  // Each step needs the last one's result, so only the parts of one step can overlap.
  const bool overlaps = form.overlap && !form.keep;
  const Streams streams{overlaps};
  const std::size_t chunks = overlaps ? 8 : 1;

  timed([&] {
    for (int step = 0; step < steps; ++step) {
      for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
        cudaStream_t stream = streams.take(chunk);
        const std::span on_host = part(state, chunk, size / chunks);
        const std::span on_device = part(buffer, chunk, size / chunks);
        if (!form.keep || step == 0) COPY(on_device, on_host, stream);
        launch_mix(on_device, on_device, 1000, stream);
        if (!form.keep || step == steps - 1) COPY(on_host, on_device, stream);
      }
      if (overlaps || step == steps - 1) check(cudaDeviceSynchronize());
    }
  });
  return state.sum();
}
