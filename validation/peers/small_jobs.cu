#include <cstdio>
#include <fstream>
#include <numeric>
#include <stdexcept>
#include <string>

#include "overlap/skeletons.cuh"
#include "runtime/resources.hpp"
#include "validation/peers/peers.hpp"

namespace overlap::validation {
namespace {

struct Doubled {
  __host__ __device__ float operator()(float x) const { return 2 * x; }
};

__global__ void double_all(const float* in, float* out, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = Doubled{}(in[i]);
}

struct Vectors {
  std::vector<float> x;
  std::vector<float> y;

  explicit Vectors(Bytes each) : x(each.count() / sizeof(float)), y(x.size()) {
    std::iota(x.begin(), x.end(), 1.0F);
  }

  void require_doubled() const {
    if (!std::ranges::equal(y, x, {}, {}, Doubled{}))
      throw std::runtime_error("map gave a wrong result");
  }
};

/// A line of /proc/self/status, such as "Threads:".
long status_of(const std::string& field) {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != field;) {
  }
  long value = 0;
  status >> value;
  return value;
}

}  // namespace

void compare_sizes() {
  std::puts("std::vector, each way | ms: map | plain cudaMemcpy | map over plain");
  for (Bytes size = 1000_B; size < 100_MB; size = size * 2) {
    Vectors vectors{size};
    const std::size_t count = vectors.x.size();
    const runtime::DeviceMemory memory = runtime::allocate_device(size * 2);
    auto* const in = reinterpret_cast<float*>(memory.get());
    const auto plain = [&] {
      OVERLAP_CUDA(cudaMemcpy(in, vectors.x.data(), size.count(), cudaMemcpyHostToDevice));
      double_all<<<ceil_div<std::size_t>(count, 256), 256>>>(in, in + count, count);
      OVERLAP_CUDA(cudaMemcpy(vectors.y.data(), in + count, size.count(), cudaMemcpyDeviceToHost));
    };
    Skeleton doubling = map(vectors.x, vectors.y, Doubled{});
    for (int run = 0; run < 24; ++run) doubling.run();
    vectors.require_doubled();
    const std::vector<double> times =
        race({[&] { doubling.run(); }, plain}, size < 1_MB ? 201 : 21);
    std::printf("%.0f kB | %.4f | %.4f | %.2f\n", size / 1000_B, times[0], times[1],
                times[0] / times[1]);
  }
}

void measure_set_up() {
  OVERLAP_CUDA(cudaFree(nullptr));
  const long memory = status_of("VmRSS:");
  const long threads = status_of("Threads:");
  Vectors vectors{100'000_B};
  const auto anew = [&] { map(vectors.x, vectors.y, Doubled{}).run(); };
  std::printf("the process's first map of 100 kB: %.3f ms\n", race({anew}, 1).front());
  std::printf("a map of 100 kB, made anew each time: %.3f ms\n", race({anew}, 201).front());
  vectors.require_doubled();

  std::vector<Skeleton> live;
  for (int each = 0; each < 20; ++each)
    live.emplace_back(map(vectors.x, vectors.y, Doubled{})).run();
  std::printf("twenty live runners add %ld MB and %ld threads\n",
              (status_of("VmRSS:") - memory) / 1000, status_of("Threads:") - threads);

  Vectors large{64_MiB};
  Skeleton doubling = map(large.x, large.y, Doubled{});
  const double first = race({[&] { doubling.run(); }}, 1).front();
  std::printf("the process's first map of 64 MiB: %.1f ms, and then %.1f\n", first,
              race({[&] { doubling.run(); }}, 21).front());
  large.require_doubled();
}

}  // namespace overlap::validation
