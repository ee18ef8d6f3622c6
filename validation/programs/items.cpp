// Takes thousands of small items to the GPU and back, one by one.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t items = 3000;
  constexpr std::size_t size = 1024;
  constexpr std::size_t bytes = size * sizeof(float);
  const HostArray inputs{items * size, form.pin};
  const HostArray outputs{items * size, form.pin};
  const DeviceArray buffers{items * size};
  const Pipeline pipeline{buffers.first(size)};
  const auto compute = [&](std::size_t item) {
    launch_mix(part(buffers, item, size), part(buffers, item, size), 1000, nullptr);
  };

  timed([&] {
    if (form.overlap) return pipeline.run(inputs, [&](std::size_t) { compute(0); }, outputs);
    if (form.batch) printed::send_before_loop(buffers.data(), inputs.data(), items, bytes, nullptr);
    for (std::size_t item = 0; item < items; ++item) {
      if (!form.batch) COPY(part(buffers, item, size), part(inputs, item, size), nullptr);
      compute(item);
      if (!form.batch) COPY(part(outputs, item, size), part(buffers, item, size), nullptr);
    }
    if (form.batch)
      printed::fetch_after_loop(outputs.data(), buffers.data(), items, bytes, nullptr);
  });
  return outputs.sum();
}
