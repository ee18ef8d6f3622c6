// One large step on pinned memory: all in, one kernel, all out.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  const HostArray volume{128'000'000, true};
  const HostArray result{volume.size(), true};
  const DeviceArray buffer{volume.size()};
  const Chunks chunks;

  timed([&] {
    if (form.overlap) return chunks.mix(16, volume.data(), buffer, 1000, result.data());
    COPY(buffer, volume, nullptr);
    launch_mix(buffer, buffer, 1000, nullptr);
    COPY(result, buffer, nullptr);
  });
  return result.sum();
}
