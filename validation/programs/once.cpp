// Sends a large array once, so pinning it has to pay for itself in that one copy.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  const HostArray array{100'000'000, false};
  const HostArray summary{1000, false};
  const DeviceArray buffer{array.size()};
  const Chunks chunks;

  const auto work = [&] {
    if (form.overlap) {
      chunks.mix(16, array.data(), buffer, 100, nullptr);
    } else {
      COPY(buffer, array, nullptr);
      launch_mix(buffer, buffer, 100, nullptr);
    }
    COPY(summary, buffer.last(summary.size()), nullptr);
  };
  timed([&] { form.pin ? printed::with_pinned(array.data(), array.size_bytes(), work) : work(); });
  return summary.sum();
}
