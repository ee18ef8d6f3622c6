// The assignment step of k-means: each point takes the label of its nearest centre.

#include <cfloat>
#include <cmath>
#include <random>

#include <overlap/overlap.hpp>

#include "judge.hpp"

namespace {

constexpr int clusters = 512;
constexpr unsigned threads = 256;

__host__ __device__ int nearest(float4 point, const float4* centres) {
  int best = 0;
  float least = FLT_MAX;
  for (int k = 0; k < clusters; ++k) {
    const float4 c = centres[k];
    const float4 d{point.x - c.x, point.y - c.y, point.z - c.z, point.w - c.w};
    // Fused by hand, so that the host rounds as the GPU does and near ties fall the same way.
    const float distance = fmaf(d.x, d.x, fmaf(d.y, d.y, fmaf(d.z, d.z, d.w * d.w)));
    if (distance < least) {
      least = distance;
      best = k;
    }
  }
  return best;
}

__global__ void assign(const float4* points, const float4* centres, int* labels, std::size_t begin,
                       std::size_t end) {
  __shared__ float4 held[clusters];
  for (unsigned k = threadIdx.x; k < clusters; k += threads) held[k] = centres[k];
  __syncthreads();
  const std::size_t i = begin + std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i < end) labels[i] = nearest(points[i], held);
}

}  // namespace

int main() try {
  std::mt19937 random{1};
  std::uniform_real_distribution<float> unit;
  overlap::PinnedVector<float4> points(8'000'000);
  for (float4& point : points) point = {unit(random), unit(random), unit(random), unit(random)};
  const overlap::PinnedVector<float4> centres(points.begin(), points.begin() + clusters);
  overlap::PinnedVector<int> labels(points.size());

  overlap::Job job{points.size()};
  const auto p = job.in("points", points);
  const auto c = job.in("centres", centres, overlap::whole());
  const auto l = job.out("labels", labels);
  job.on_gpu([=](const overlap::Chunk& chunk) {
    const std::size_t blocks = (chunk.size() + threads - 1) / threads;
    assign<<<blocks, threads, 0, chunk.stream>>>(chunk[p], chunk[c], chunk[l], chunk.begin,
                                                 chunk.end);
  });
  job.on_cpu([=](const overlap::Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i)
      chunk[l][i] = nearest(chunk[p][i], chunk[c]);
  });
  overlap::Runner runner{job};
  runner.run();

  return judge("kmeans", runner, job);
} catch (const std::exception& error) {
  return fail(error);
}
