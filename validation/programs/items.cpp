// Takes thousands of small items to the GPU and back, one by one.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t items = 3000;
  constexpr std::size_t size = 1024;
  const HostArray inputs{items * size, form.pin};
  const HostArray outputs{items * size, form.pin};
  const Streams streams{form.overlap && !form.batch};
  const DeviceArray buffers{items * size};

  timed([&] {
    if (form.batch) COPY(buffers, inputs, nullptr);
    for (std::size_t item = 0; item < items; ++item) {
      cudaStream_t stream = streams.take(item);
      const std::span buffer = part(buffers, item, size);
      if (!form.batch) COPY(buffer, part(inputs, item, size), stream);
      launch_mix(buffer, buffer, 1000, stream);
      if (!form.batch) COPY(part(outputs, item, size), buffer, stream);
    }
    if (form.batch) COPY(outputs, buffers, nullptr);
    check(cudaDeviceSynchronize());
  });
  return outputs.sum();
}
