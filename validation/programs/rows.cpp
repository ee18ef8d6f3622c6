// Sends each of its matrices a row at a time.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t matrices = 50;
  constexpr std::size_t rows = 256;
  constexpr std::size_t columns = 512;
  constexpr std::size_t size = rows * columns;
  const HostArray inputs{matrices * size, form.pin};
  const HostArray outputs{matrices * size, form.pin};
  const DeviceArray buffer{size};
  const Pipeline pipeline{buffer};
  const auto compute = [&](std::size_t) { launch_mix(buffer, buffer, 20'000, nullptr); };

  timed([&] {
    if (form.overlap) return pipeline.run(inputs, compute, outputs);
    for (std::size_t index = 0; index < matrices; ++index) {
      const std::span matrix = part(inputs, index, size);
      if (form.batch) {
        printed::send_adjacent(buffer.data(), matrix.data(), matrix.size_bytes());
      } else {
        for (std::size_t row = 0; row < rows; ++row)
          COPY(part(buffer, row, columns), part(matrix, row, columns), nullptr);
      }
      compute(index);
      COPY(part(outputs, index, size), buffer, nullptr);
    }
  });
  return outputs.sum();
}
