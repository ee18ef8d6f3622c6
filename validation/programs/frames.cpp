// Filters a clip, a frame at a time, from and to pageable memory.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t frames = 40;
  constexpr std::size_t pixels = 2'000'000;
  const HostArray clip{frames * pixels, form.pin};
  const HostArray filtered{frames * pixels, form.pin};
  const Streams streams{form.overlap};
  const DeviceArray buffers{streams.count() * pixels};

  timed([&] {
    for (std::size_t frame = 0; frame < frames; ++frame) {
      cudaStream_t stream = streams.take(frame);
      const std::span buffer = part(buffers, frame % streams.count(), pixels);
      COPY(buffer, part(clip, frame, pixels), stream);
      launch_mix(buffer, buffer, 1000, stream);
      COPY(part(filtered, frame, pixels), buffer, stream);
    }
    check(cudaDeviceSynchronize());
  });
  return filtered.sum();
}
