// Filters a clip, a frame at a time, from and to pageable memory.

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t frames = 40;
  constexpr std::size_t pixels = 2'000'000;
  const HostArray clip{frames * pixels, form.pin};
  const HostArray filtered{frames * pixels, form.pin};
  const DeviceArray buffer{pixels};
  const Pipeline pipeline{buffer};
  const auto filter = [&](std::size_t) { launch_mix(buffer, buffer, 1000, nullptr); };

  timed([&] {
    if (form.overlap) return pipeline.run(clip, filter, filtered);
    for (std::size_t frame = 0; frame < frames; ++frame) {
      COPY(buffer, part(clip, frame, pixels), nullptr);
      filter(frame);
      COPY(part(filtered, frame, pixels), buffer, nullptr);
    }
  });
  return filtered.sum();
}
