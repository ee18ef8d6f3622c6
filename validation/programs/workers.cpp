// Four threads, each with a stream, make asynchronous copies of pageable memory.

#include <array>
#include <deque>
#include <thread>
#include <vector>

#include "validation/programs/program.hpp"

double programs::run(Form form) {
  constexpr std::size_t workers = 4;
  constexpr std::size_t jobs = 80;
  constexpr std::size_t size = 1'000'000;
  const HostArray inputs{jobs * size, form.pin};
  const HostArray outputs{jobs * size, form.pin};
  const DeviceArray buffers{workers * size};
  std::array<cudaStream_t, workers> streams{};
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));

  std::deque<printed::SideCopy> sides;
  while (sides.size() < 2 * workers) sides.emplace_back(size * sizeof(float));

  const auto work = [&](std::size_t worker) {
    const std::span buffer = part(buffers, worker, size);
    if (form.overlap) {
      const auto input = [&](std::size_t i) {
        return part(inputs, i * workers + worker, size).data();
      };
      const auto output = [&](std::size_t i) {
        return part(outputs, i * workers + worker, size).data();
      };
      const auto kernels = [&](std::size_t) { launch_mix(buffer, buffer, 4000, streams[worker]); };
      const printed::Loop loop{jobs / workers,
                               buffer.data(),
                               buffer.size_bytes(),
                               input,
                               kernels,
                               buffer.data(),
                               buffer.size_bytes(),
                               output,
                               [](std::size_t) {},
                               streams[worker]};
      return loop.pipeline(sides[2 * worker], sides[2 * worker + 1]);
    }
    for (std::size_t job = worker; job < jobs; job += workers) {
      COPY(buffer, part(inputs, job, size), streams[worker]);
      launch_mix(buffer, buffer, 4000, streams[worker]);
      COPY(part(outputs, job, size), buffer, streams[worker]);
      check(cudaStreamSynchronize(streams[worker]));
    }
  };
  timed([&] {
    std::vector<std::jthread> threads;
    threads.reserve(workers);
    for (std::size_t worker = 0; worker < workers; ++worker) threads.emplace_back(work, worker);
  });
  for (cudaStream_t stream : streams) check(cudaStreamDestroy(stream));
  return outputs.sum();
}
