// Sends the same table again with each batch of keys.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t batches = 30;
  constexpr std::size_t size = 1'000'000;
  const HostArray table{6'000'000, form.pin};
  const HostArray keys{batches * size, form.pin};
  const HostArray found{batches * size, form.pin};
  const DeviceArray on_device{table.size()};
  const DeviceArray buffer{size};
  const Pipeline pipeline{buffer};
  const printed::SideCopy side{table.size_bytes()};

  const auto send_table = [&](std::size_t batch) {
    if (form.keep)
      return printed::send_once(batch, on_device.data(), table.data(), table.size_bytes());
    if (!form.overlap) return COPY(on_device, table, nullptr);
    // The pipeline's lines, for a second array.
    if (batch == 0) side.start(side.spare, table.data(), table.size_bytes(), nullptr);
    side.finish();
    check(cudaMemcpyAsync(on_device.data(), side.spare, table.size_bytes(), cudaMemcpyDefault));
    if (batch + 1 < batches) side.start(side.spare, table.data(), table.size_bytes(), nullptr);
  };
  const auto look_up = [&] {
    launch_lookup(on_device, buffer, buffer, nullptr);
    launch_mix(buffer, buffer, 3000, nullptr);
  };
  timed([&] {
    if (form.overlap)
      return pipeline.run(
          keys,
          [&](std::size_t batch) {
            send_table(batch);
            look_up();
          },
          found);
    for (std::size_t batch = 0; batch < batches; ++batch) {
      send_table(batch);
      COPY(buffer, part(keys, batch, size), nullptr);
      look_up();
      COPY(part(found, batch, size), buffer, nullptr);
    }
  });
  return found.sum();
}
