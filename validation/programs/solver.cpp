// Brings its state home after each step, and sends it straight back.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t steps = 50;
  const HostArray state{4'000'000, form.pin};
  const DeviceArray buffer{state.size()};
  const Chunks chunks;

  timed([&] {
    for (std::size_t step = 0; step < steps; ++step) {
      if (form.overlap) {
        chunks.mix(8, state.data(), buffer, 1000, state.data());
        continue;
      }
      if (form.keep) {
        printed::send_once(step, buffer.data(), state.data(), state.size_bytes());
      } else {
        COPY(buffer, state, nullptr);
      }
      launch_mix(buffer, buffer, 1000, nullptr);
      if (form.keep && form.is_suspected) {
        printed::fetch_once(step, steps, state.data(), buffer.data(), state.size_bytes());
      } else {
        COPY(state, buffer, nullptr);
      }
    }
  });
  return state.sum();
}
