// Pins its arrays, but allocates a device buffer for each tile.

#include <optional>

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t tiles = 100;
  constexpr std::size_t size = 1'000'000;
  const HostArray inputs{tiles * size, true};
  const HostArray outputs{tiles * size, true};
  const Streams streams{form.overlap};
  std::optional<DeviceArray> buffers;
  if (form.reuse) buffers.emplace(streams.count() * size);

  timed([&] {
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      cudaStream_t stream = streams.take(tile);
      if (!form.reuse) buffers.emplace(size);
      const std::span buffer = part(*buffers, form.reuse ? tile % streams.count() : 0, size);
      COPY(buffer, part(inputs, tile, size), stream);
      launch_mix(buffer, buffer, 2000, stream);
      COPY(part(outputs, tile, size), buffer, stream);
      if (!form.reuse) buffers.reset();
    }
    check(cudaDeviceSynchronize());
  });
  return outputs.sum();
}
