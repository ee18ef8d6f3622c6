// Prints how many samples Google Benchmark takes of each of two cases. It needs no GPU.

#include <cstdio>

#include "bench/suite/google_benchmark.hpp"

int main() {
  const auto samples = overlap::harness::sample_with_google_benchmark(
      2, 9, [](std::size_t /*index*/) { return overlap::Seconds{1e-3}; });
  std::printf("%zu and %zu samples\n", samples[0].size(), samples[1].size());
}
