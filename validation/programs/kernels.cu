#include "validation/programs/program.hpp"

namespace programs {
namespace {

constexpr unsigned threads = 256;

__global__ void mix(const float* in, float* out, std::size_t count, int rounds) {
  const std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i >= count) return;
  float value = in[i];
  for (int round = 0; round < rounds; ++round) value = 3.9F * value * (1 - value);
  out[i] = value;
}

__global__ void lookup(const float* table, std::size_t entries, const float* keys, float* out,
                       std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count)
    out[i] = table[static_cast<std::size_t>(keys[i] * static_cast<float>(entries - 1))];
}

__global__ void average(float* values, float* means, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count) values[i] = means[i] = (means[i] + values[i]) / 2;
}

}  // namespace

void launch_average(std::span<float> values, std::span<float> means, cudaStream_t stream) {
  average<<<(values.size() + threads - 1) / threads, threads, 0, stream>>>(
      values.data(), means.data(), values.size());
  check(cudaGetLastError());
}

void launch_mix(std::span<const float> in, std::span<float> out, int rounds, cudaStream_t stream) {
  mix<<<(in.size() + threads - 1) / threads, threads, 0, stream>>>(in.data(), out.data(), in.size(),
                                                                   rounds);
  check(cudaGetLastError());
}

void launch_lookup(std::span<const float> table, std::span<const float> keys, std::span<float> out,
                   cudaStream_t stream) {
  lookup<<<(keys.size() + threads - 1) / threads, threads, 0, stream>>>(
      table.data(), table.size(), keys.data(), out.data(), keys.size());
  check(cudaGetLastError());
}

}  // namespace programs
