// One large step on pinned memory: all in, one kernel, all out.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  const HostArray volume{128'000'000, true};
  const HostArray result{volume.size(), true};
  const DeviceArray buffer{volume.size()};
  const Streams streams{form.overlap};
  const std::size_t chunks = form.overlap ? 16 : 1;
  const std::size_t size = volume.size() / chunks;

  timed([&] {
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      cudaStream_t stream = streams.take(chunk);
      const std::span on_device = part(buffer, chunk, size);
      COPY(on_device, part(volume, chunk, size), stream);
      launch_mix(on_device, on_device, 1000, stream);
      COPY(part(result, chunk, size), on_device, stream);
    }
    check(cudaDeviceSynchronize());
  });
  return result.sum();
}
