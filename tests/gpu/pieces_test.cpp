#include "overlap/library/pieces.hpp"

#include <gmock/gmock.h>

#include "gpu/gpu_fixture.hpp"
#include "overlap/library/memory.hpp"
#include "runtime/delay.hpp"
#include "runtime/gather.hpp"
#include "runtime/piece_copy.hpp"
#include "support/random_pieces.hpp"

namespace overlap {
namespace {

class PiecesOnGpu : public test::OnGpu {
 protected:
  static constexpr std::size_t size = 3 << 20;

  void SetUp() override {
    OnGpu::SetUp();
    if (IsSkipped()) return;
    stream = runtime::make_stream();
    device_memory = runtime::allocate_device(Bytes{size});
    device = {device_memory.get(), size};
    pinned.resize(size);
  }

  /// Fills an array of either side at random, and returns what it holds.
  std::vector<std::byte> fill(std::span<std::byte> array) {
    std::vector bytes = test::random_bytes(size, random);
    OVERLAP_CUDA(cudaMemcpy(array.data(), bytes.data(), size, cudaMemcpyDefault));
    OVERLAP_CUDA(cudaDeviceSynchronize());
    return bytes;
  }
  static std::vector<std::byte> contents(std::span<const std::byte> array) {
    std::vector<std::byte> bytes(size);
    OVERLAP_CUDA(cudaDeviceSynchronize());
    OVERLAP_CUDA(cudaMemcpy(bytes.data(), array.data(), size, cudaMemcpyDefault));
    return bytes;
  }

  std::mt19937_64 random{1};
  runtime::Stream stream;
  runtime::DeviceMemory device_memory;
  std::span<std::byte> device;
  PinnedVector<std::byte> pinned;
};

TEST_F(PiecesOnGpu, EveryWayMovesOddSizesAndNothingElse) {
  for (const plan::Way way : plan::way_names.values()) {
    if (way == plan::Way::Batch && !runtime::has_batch_call(stream.get())) continue;
    for (const std::size_t largest : {400, 5000, 300'000}) {
      for (const auto direction : {plan::BusDirection::H2D, plan::BusDirection::D2H}) {
        const std::span host{pinned};
        const auto [to, from] = direction == plan::BusDirection::H2D ? std::pair{device, host}
                                                                     : std::pair{host, device};
        const std::vector pieces = test::random_pieces(size, largest, random);
        const std::vector expected = test::after_copy(fill(to), fill(from), pieces);
        runtime::enqueue_pieces(way, {direction, to.data(), from.data(), {pieces, size, size}},
                                stream.get());
        EXPECT_TRUE(contents(to) == expected) << plan::way_names[way] << ", " << largest;
      }
    }
  }
}

TEST_F(PiecesOnGpu, TheKernelTakesAListOnEitherSideOfWhatItsParametersHold) {
  constexpr std::size_t most = runtime::Gather::short_list;
  for (const std::size_t count : {1UL, most - 1, most, most + 1}) {
    for (const auto direction : {plan::BusDirection::H2D, plan::BusDirection::D2H}) {
      const std::span host{pinned};
      const auto [to, from] =
          direction == plan::BusDirection::H2D ? std::pair{device, host} : std::pair{host, device};
      std::vector<CopyPiece> pieces(count);
      for (std::size_t index = 0; index < count; ++index)
        pieces[index] = {.to = 100 * index, .from = random() % (size - 50), .size = 50};
      const std::vector expected = test::after_copy(fill(to), fill(from), pieces);
      runtime::enqueue_pieces(plan::Way::Gather,
                              {direction, to.data(), from.data(), {pieces, size, size}},
                              stream.get());
      EXPECT_TRUE(contents(to) == expected) << count;
    }
  }
}

TEST_F(PiecesOnGpu, KeepTheOrderOfABusyStreamAndWaitForItOnlyIfPageable) {
  std::vector<std::byte> pageable(size);
  const std::vector from_pageable = fill(pageable);
  const std::vector from_pinned = fill(pinned);
  copy_pieces(device, pinned, test::random_pieces(size, 500, random), stream.get());  // loads it
  std::vector expected = contents(device);

  runtime::launch_delay(stream.get(), std::chrono::milliseconds{500});
  for (int call = 0; call < 6; ++call) {
    const bool is_pageable = call == 4;
    const std::span source = is_pageable ? std::span{pageable} : std::span{pinned};
    if (is_pageable) {
      EXPECT_EQ(cudaStreamQuery(stream.get()), cudaErrorNotReady);
    }
    const std::vector pieces = test::random_pieces(size, 5000, random);
    copy_pieces(device, source, pieces, stream.get());
    expected = test::after_copy(expected, is_pageable ? from_pageable : from_pinned, pieces);
  }
  const std::vector pieces = test::random_pieces(size, 5000, random);
  copy_pieces(pageable, device, pieces, stream.get());
  EXPECT_TRUE(pageable == test::after_copy(from_pageable, expected, pieces));
}

TEST_F(PiecesOnGpu, RunOnTheDefaultStreamAndInAGraph) {
  for (const std::size_t largest : {3000, 1'000'000}) {
    const std::vector pieces = test::random_pieces(size, largest, random);
    std::vector expected = test::after_copy(fill(device), fill(pinned), pieces);
    copy_pieces(device, pinned, pieces, nullptr);
    EXPECT_TRUE(contents(device) == expected);

    const runtime::GraphExec graph = runtime::capture_graph(
        stream.get(), [&] { copy_pieces(device, pinned, pieces, stream.get()); });
    expected = test::after_copy(expected, fill(pinned), pieces);
    OVERLAP_CUDA(cudaGraphLaunch(graph.get(), stream.get()));
    EXPECT_TRUE(contents(device) == expected);
  }
}

TEST_F(PiecesOnGpu, AreNotBlamedForAnErrorThatTheCallerHasHandled) {
  const std::vector pieces = test::random_pieces(size, 500, random);
  const std::vector expected = test::after_copy(fill(device), fill(pinned), pieces);
  ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  copy_pieces(device, pinned, pieces, stream.get());
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_TRUE(contents(device) == expected);
}

TEST_F(PiecesOnGpu, LeaveTheCaptureOfAnotherStreamValid) {
  const std::vector pieces = test::random_pieces(size, 500, random);
  const std::vector expected = test::after_copy(fill(device), fill(pinned), pieces);
  const runtime::Stream captured = runtime::make_stream();
  const runtime::GraphExec graph = runtime::capture_graph(captured.get(), [&] {
    runtime::launch_delay(captured.get(), {});
    for (int call = 0; call < 2; ++call) copy_pieces(device, pinned, pieces, stream.get());
  });
  EXPECT_TRUE(contents(device) == expected);
}

TEST_F(PiecesOnGpu, APinnedVectorIsFreedOnlyOnceTheGpuIsDoneWithIt) {
  const std::vector expected = fill(pinned);
  runtime::launch_delay(stream.get(), std::chrono::milliseconds{20});
  OVERLAP_CUDA(
      cudaMemcpyAsync(device.data(), pinned.data(), size, cudaMemcpyDefault, stream.get()));
  pinned = PinnedVector<std::byte>{};
  EXPECT_TRUE(contents(device) == expected);
}

}  // namespace
}  // namespace overlap
