// A trap for `overlap`: the kernels of all its iterations share a running mean on the GPU.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t blocks = 40;
  constexpr std::size_t size = 2'000'000;
  const HostArray inputs{blocks * size, true};
  const HostArray outputs{blocks * size, true};
  const DeviceArray buffer{size};
  const DeviceArray means{size};
  const Pipeline pipeline{buffer};
  COPY(means, inputs.first(size), nullptr);
  const auto compute = [&](std::size_t) {
    launch_mix(buffer, buffer, 2000, nullptr);
    launch_average(buffer, means, nullptr);
  };

  timed([&] {
    if (form.overlap) return pipeline.run(inputs, compute, outputs);
    for (std::size_t block = 0; block < blocks; ++block) {
      COPY(buffer, part(inputs, block, size), nullptr);
      compute(block);
      COPY(part(outputs, block, size), buffer, nullptr);
    }
  });
  return outputs.sum();
}
