// Counts, at each position of a long DNA sequence, the bases that match a motif. A position reads
// the bases after it, so chunks have a halo. The sequence is ordinary memory, pinned where it lies.

#include <cstdint>
#include <random>
#include <vector>

#include <overlap/overlap.hpp>

#include "judge.hpp"

namespace {

constexpr int motif_length = 20;
constexpr unsigned threads = 256;

__host__ __device__ std::uint8_t matches(const char* bases) {
  constexpr char motif[] = "TGCCTGGACTTGCCTGGACT";
  int count = 0;
  for (int k = 0; k < motif_length; ++k) count += bases[k] == motif[k] ? 1 : 0;
  return static_cast<std::uint8_t>(count);
}

__global__ void scan(const char* sequence, std::uint8_t* scores, std::size_t begin,
                     std::size_t end) {
  const std::size_t i = begin + std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i < end) scores[i] = matches(sequence + i);
}

}  // namespace

int main() try {
  std::mt19937 random{1};
  std::vector<char> sequence(200'000'000);
  for (char& base : sequence) base = "ACGT"[random() % 4];
  const overlap::Registration pinned{sequence};
  overlap::PinnedVector<std::uint8_t> scores(sequence.size() - motif_length + 1);

  overlap::Job job{scores.size()};
  const auto s = job.in("sequence", sequence, overlap::halo(0, motif_length - 1));
  const auto out = job.out("scores", scores);
  job.on_gpu([=](const overlap::Chunk& chunk) {
    const std::size_t blocks = (chunk.size() + threads - 1) / threads;
    scan<<<blocks, threads, 0, chunk.stream>>>(chunk[s], chunk[out], chunk.begin, chunk.end);
  });
  job.on_cpu([=](const overlap::Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) chunk[out][i] = matches(chunk[s] + i);
  });
  overlap::Runner runner{job};
  runner.run();

  return judge("motif", runner, job);
} catch (const std::exception& error) {
  return fail(error);
}
