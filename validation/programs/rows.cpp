// Sends each of its matrices a row at a time.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t matrices = 50;
  constexpr std::size_t rows = 256;
  constexpr std::size_t columns = 512;
  constexpr std::size_t size = rows * columns;
  const HostArray inputs{matrices * size, form.pin};
  const HostArray outputs{matrices * size, form.pin};
  const Streams streams{form.overlap};
  const DeviceArray buffers{streams.count() * size};

  timed([&] {
    for (std::size_t index = 0; index < matrices; ++index) {
      cudaStream_t stream = streams.take(index);
      const std::span buffer = part(buffers, index % streams.count(), size);
      const std::span matrix = part(inputs, index, size);
      if (form.batch) {
        COPY(buffer, matrix, stream);
      } else {
        for (std::size_t row = 0; row < rows; ++row)
          COPY(part(buffer, row, columns), part(matrix, row, columns), stream);
      }
      launch_mix(buffer, buffer, 20'000, stream);
      COPY(part(outputs, index, size), buffer, stream);
    }
    check(cudaDeviceSynchronize());
  });
  return outputs.sum();
}
