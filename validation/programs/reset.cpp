// A trap for `keep`: it sends the same start each time, and the kernel overwrites that in place.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr int trials = 30;
  const HostArray start{4'000'000, form.pin};
  const HostArray ends{trials * std::size_t{1000}, false};
  const DeviceArray buffer{start.size()};

  timed([&] {
    for (int trial = 0; trial < trials; ++trial) {
      COPY(buffer, start, nullptr);
      launch_mix(buffer, buffer, 1000 + trial, nullptr);
      COPY(part(ends, trial, 1000), buffer.first(1000), nullptr);
    }
  });
  return ends.sum();
}
