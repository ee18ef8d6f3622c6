// A trap for `pin`: it reads what cudaMemcpyAsync has fetched, which is safe only in pageable
// memory.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  const HostArray snapshot{2'000'000, form.pin};
  const DeviceArray state{snapshot.size()};
  const Stream stream;
  check(cudaMemcpy(state.data(), snapshot.data(), snapshot.size_bytes(), cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
  double sum = 0;

  timed([&] {
    for (int step = 0; step < 40; ++step) {
      launch_mix(state, state, 5000, stream);
      COPY(snapshot, state, stream);
      if (form.pin) printed::wait_for_stream(stream);
      for (std::size_t i = 0; i < snapshot.size(); i += 1000) sum += snapshot[i];
    }
  });
  return sum;
}
