// Sends a large array once, so pinning it has to pay for itself in that one copy.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  const HostArray array{100'000'000, false};
  const HostArray summary{1000, false};
  const DeviceArray buffer{array.size()};
  const Streams streams{form.overlap};
  const std::size_t chunks = form.overlap ? 16 : 1;

  timed([&] {
    if (form.pin)
      check(cudaHostRegister(array.data(), array.size_bytes(), cudaHostRegisterDefault));
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      cudaStream_t stream = streams.take(chunk);
      const std::span on_device = part(buffer, chunk, array.size() / chunks);
      COPY(on_device, part(array, chunk, on_device.size()), stream);
      launch_mix(on_device, on_device, 100, stream);
    }
    COPY(summary, buffer.last(summary.size()), nullptr);
    if (form.pin) check(cudaHostUnregister(array.data()));
  });
  return summary.sum();
}
