// y = a x + y, with the data on rank 0 and the GPUs on the other ranks.
// Usage: mpirun -n 2 remote [--on-cpu]

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>

#include <overlap/remote.hpp>

namespace {

__global__ void saxpy_kernel(float a, const float* x, float* y, std::size_t begin,
                             std::size_t end) {
  const std::size_t i = begin + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < end) y[i] += a * x[i];
}

overlap::Job make_saxpy(float a, std::span<const float> x, std::span<float> y) {
  overlap::Job job{y.size()};
  const auto xs = job.in("x", x, overlap::split().kept());
  const auto ys = job.in_out("y", y);
  job.on_gpu([=](const overlap::Chunk& chunk) {
    saxpy_kernel<<<(chunk.size() + 255) / 256, 256, 0, chunk.stream>>>(a, chunk[xs], chunk[ys],
                                                                       chunk.begin, chunk.end);
  });
  job.on_cpu([=](const overlap::Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) chunk[ys][i] += a * chunk[xs][i];
  });
  return job;
}

int run_client(const auto& saxpy) {
  const overlap::Client client{MPI_COMM_WORLD};
  const std::vector<float> x(20'000'000, 1);
  std::vector<float> y(x.size());
  overlap::RemoteRunner runner{client, saxpy(2, x, y)};
  for (int step = 0; step < 3; ++step) {
    const overlap::RemoteChoice choice = runner.choice();
    const overlap::RemoteRun run = runner.run();
    std::printf("rank %d, %zu chunks: sent %.0f MB in a run of %.1f ms, predicted %.1f\n",
                choice.ranks.front(), choice.chunks, run.sent.real() / 1e6, 1e3 * run.time.count(),
                1e3 * choice.predicted.count());
  }
  return std::ranges::all_of(y, [](float value) { return value == 6; }) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  try {
    const overlap::RemoteKernel saxpy{"saxpy", make_saxpy};
    if (rank == 0) {
      status = run_client(saxpy);
    } else {
      const bool on_cpu = argc > 1 && std::string_view{argv[1]} == "--on-cpu";
      overlap::Server{MPI_COMM_WORLD, {.on_cpu = on_cpu}}.serve({saxpy});
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  MPI_Finalize();
  return status;
}
