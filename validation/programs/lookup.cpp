// Sends the same table again with each batch of keys.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t batches = 30;
  constexpr std::size_t size = 1'000'000;
  const HostArray table{6'000'000, form.pin};
  const HostArray keys{batches * size, form.pin};
  const HostArray found{batches * size, form.pin};
  const Streams streams{form.overlap};
  const DeviceArray tables{streams.count() * table.size()};
  const DeviceArray buffers{streams.count() * size};

  timed([&] {
    if (form.keep) COPY(tables, table, nullptr);
    for (std::size_t batch = 0; batch < batches; ++batch) {
      cudaStream_t stream = streams.take(batch);
      const std::span own_table =
          part(tables, form.keep ? 0 : batch % streams.count(), table.size());
      const std::span buffer = part(buffers, batch % streams.count(), size);
      if (!form.keep) COPY(own_table, table, stream);
      COPY(buffer, part(keys, batch, size), stream);
      launch_lookup(own_table, buffer, buffer, stream);
      launch_mix(buffer, buffer, 3000, stream);
      COPY(part(found, batch, size), buffer, stream);
    }
    check(cudaDeviceSynchronize());
  });
  return found.sum();
}
