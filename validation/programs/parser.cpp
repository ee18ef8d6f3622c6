// Nothing to gain: the host takes far longer to make each block than the GPU to use it.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t blocks = 30;
  constexpr std::size_t size = 32'000;
  const HostArray made{blocks * size, form.pin};
  const HostArray results{blocks * size, form.pin};
  const DeviceArray buffer{blocks * size};

  timed([&] {
    float value = 0.3F;
    for (std::size_t block = 0; block < blocks; ++block) {
      for (float& each : part(made, block, size)) {
        for (int round = 0; round < 40; ++round) value = 3.9F * value * (1 - value);
        each = value;
      }
      const std::span on_device = part(buffer, block, size);
      COPY(on_device, part(made, block, size), nullptr);
      launch_mix(on_device, on_device, 5000, nullptr);
    }
    COPY(results, buffer, nullptr);
  });
  return results.sum();
}
