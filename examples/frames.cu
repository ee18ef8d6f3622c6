// A stream of 1080p frames, from RGB to grey: one plan, other arrays each time, three in flight.

#include "race.hpp"

namespace {

__host__ __device__ std::uint8_t grey_of(uchar3 pixel) {
  return static_cast<std::uint8_t>((77 * pixel.x + 150 * pixel.y + 29 * pixel.z) / 256);
}

__global__ void to_grey(const uchar3* rgb, std::uint8_t* grey, std::size_t begin, std::size_t end) {
  const std::size_t i = begin + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < end) grey[i] = grey_of(rgb[i]);
}

}  // namespace

int main() try {
  constexpr std::size_t pixels = std::size_t{1920} * 1080;
  constexpr std::size_t frames = 100;
  overlap::PinnedVector<std::uint8_t> bytes(3 * frames * pixels);
  overlap::PinnedVector<std::uint8_t> greys(frames * pixels);
  fill_randomly(bytes, 256);
  const std::span video{reinterpret_cast<const uchar3*>(bytes.data()), frames * pixels};
  const auto frame = [&](std::size_t index) { return video.subspan(index * pixels, pixels); };
  const auto result = [&](std::size_t index) {
    return std::span{greys}.subspan(index * pixels, pixels);
  };

  overlap::Job job{pixels};
  const auto rgb = job.in("rgb", frame(0));
  const auto grey = job.out("grey", result(0));
  job.on_gpu([=](const overlap::Chunk& chunk) {
    to_grey<<<blocks_for(chunk.size()), 256, 0, chunk.stream>>>(chunk[rgb], chunk[grey],
                                                                chunk.begin, chunk.end);
  });
  overlap::Runner runner{job};
  const auto with_overlap = [&] {
    std::vector<overlap::Future> futures;
    futures.reserve(frames);
    for (std::size_t i = 0; i < frames; ++i)
      futures.push_back(runner.submit({{rgb, frame(i)}, {grey, result(i)}}));
    for (const overlap::Future& future : futures) future.wait();
  };
  const auto on_own_streams = [&] {
    on_three_streams(frames, [&](std::size_t i, cudaStream_t stream) {
      runner.submit({{rgb, frame(i)}, {grey, result(i)}}, stream);
    });
  };

  const auto rgbs = on_device<uchar3>(3 * pixels);
  const auto outs = on_device<std::uint8_t>(3 * pixels);
  const auto by_hand = [&] {
    on_three_streams(frames, [&](std::size_t i, cudaStream_t stream) {
      const std::size_t slot = i % 3 * pixels;
      copy(rgbs.get() + slot, frame(i).data(), pixels, stream);
      to_grey<<<blocks_for(pixels), 256, 0, stream>>>(rgbs.get() + slot, outs.get() + slot, 0,
                                                      pixels);
      copy(result(i).data(), outs.get() + slot, pixels, stream);
    });
  };

  race(
      "100 frames",
      {{"with overlap", with_overlap},
       {"with overlap, on the caller's streams", on_own_streams},
       {"on three streams", by_hand}},
      [&] { std::ranges::fill(greys, 0); },
      [&] { return std::ranges::equal(greys, video, {}, {}, grey_of); });
} catch (const std::exception& error) {
  return fail(error);
}
