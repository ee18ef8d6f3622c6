// A transpose: rows go in while columns come out.

#include "race.hpp"

namespace {

constexpr std::size_t width = 8192;
constexpr std::size_t height = 8192;
constexpr unsigned side = 32;

/// Each block takes a square of the rows from `top` on, through shared memory.
__global__ void transpose(const float* in, float* out, std::size_t top) {
  __shared__ float tile[side][side + 1];
  const std::size_t x = std::size_t{blockIdx.x} * side;
  const std::size_t y = top + std::size_t{blockIdx.y} * side;
  for (unsigned row = threadIdx.y; row < side; row += blockDim.y)
    tile[row][threadIdx.x] = in[(y + row) * width + x + threadIdx.x];
  __syncthreads();
  for (unsigned row = threadIdx.y; row < side; row += blockDim.y)
    out[(x + row) * height + y + threadIdx.x] = tile[threadIdx.x][row];
}

void launch_transpose(const float* in, float* out, std::size_t top, std::size_t rows,
                      cudaStream_t stream) {
  transpose<<<dim3{width / side, blocks_for(rows, side)}, dim3{side, 8}, 0, stream>>>(in, out, top);
}

template <class Vector>
void run(const char* title) {
  Vector a(width * height);
  Vector b(a.size());
  fill_randomly(a, 1'000'000);

  overlap::Job job{height, side};
  const auto in = job.in("a", a, overlap::by_rows({width, height}));
  const auto out = job.out("b", b, overlap::by_columns({height, width}));
  job.on_gpu([=](const overlap::Chunk& chunk) {
    launch_transpose(chunk[in], chunk[out], chunk.begin, chunk.size(), chunk.stream);
  });
  overlap::Runner runner{job};
  settle(runner);

  const auto device_a = on_device<float>(a.size());
  const auto device_b = on_device<float>(b.size());
  const auto in_parts = [&](std::size_t parts) {
    const std::size_t rows = height / parts;
    on_three_streams(parts, [&](std::size_t part, cudaStream_t stream) {
      const std::size_t top = part * rows;
      constexpr std::size_t pitch = height * sizeof(float);
      copy(device_a.get() + top * width, &a[top * width], rows * width, stream);
      launch_transpose(device_a.get(), device_b.get(), top, rows, stream);
      OVERLAP_CUDA(cudaMemcpy2DAsync(&b[top], pitch, device_b.get() + top, pitch,
                                     rows * sizeof(float), width, cudaMemcpyDefault, stream));
    });
  };

  std::vector<float> expected(b.size());
  for (std::size_t i = 0; i < a.size(); ++i) expected[i % width * height + i / width] = a[i];
  race(
      title,
      {{"with overlap", [&] { runner.run(); }},
       {"on three streams", [&] { in_parts(16); }},
       {"in plain code", [&] { in_parts(1); }}},
      [&] { std::ranges::fill(b, -1); }, [&] { return std::ranges::equal(b, expected); });
  show_choice(title, runner.choice());
}

}  // namespace

int main() try {
  run<overlap::PinnedVector<float>>("transpose");
  run<std::vector<float>>("pageable transpose");
} catch (const std::exception& error) {
  return fail(error);
}
