// Pins its arrays, but allocates a device buffer for each tile.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t tiles = 100;
  constexpr std::size_t size = 1'000'000;
  const HostArray inputs{tiles * size, true};
  const HostArray outputs{tiles * size, true};
  const DeviceArray reused{size};
  const Pipeline pipeline{reused};

  timed([&] {
    if (form.overlap)
      return pipeline.run(
          inputs, [&](std::size_t) { launch_mix(reused, reused, 2000, nullptr); }, outputs);
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      void* memory = form.reuse ? printed::device_pool.take(reused.size_bytes()) : nullptr;
      if (!form.reuse) check(cudaMalloc(&memory, reused.size_bytes()));
      const std::span buffer{static_cast<float*>(memory), size};
      COPY(buffer, part(inputs, tile, size), nullptr);
      launch_mix(buffer, buffer, 2000, nullptr);
      COPY(part(outputs, tile, size), buffer, nullptr);
      form.reuse ? printed::device_pool.give_back(memory) : check(cudaFree(memory));
    }
  });
  return outputs.sum();
}
