#include <cstring>

#include <gmock/gmock.h>

#include "fake_cuda/fake_jobs.hpp"
#include "runtime/huge_pages.hpp"
#include "runtime/piece_copy.hpp"
#include "support/random_pieces.hpp"

namespace overlap {
namespace {

class CopyPieces : public test::OnFakeCuda {
 protected:
  static constexpr std::size_t size = 3 << 19;

  /// Fills both arrays at random, and returns what `to` should then come to hold.
  std::vector<std::byte> fill(std::span<std::byte> to, std::span<std::byte> from,
                              std::span<const CopyPiece> pieces) {
    std::memcpy(to.data(), noise.data() + random() % 1000, size);
    std::memcpy(from.data(), noise.data() + 1000 + random() % 1000, size);
    return test::after_copy({to.data(), to.data() + size}, from, pieces);
  }
  static bool holds(std::span<const std::byte> array, const std::vector<std::byte>& expected) {
    return std::memcmp(array.data(), expected.data(), expected.size()) == 0;
  }
  static std::vector<CopyPiece> every_other(std::size_t count, std::size_t length) {
    std::vector<CopyPiece> pieces(count);
    for (std::size_t i = 0; i < count; ++i) pieces[i] = {2 * i * length, i * length, length};
    return pieces;
  }
  std::string refusal(const auto& to, const auto& from, const std::vector<CopyPiece>& pieces) {
    try {
      copy_pieces(to, from, pieces, stream.get());
    } catch (const InputError& error) {
      return error.what();
    }
    return {};
  }

  std::mt19937_64 random{1};
  std::vector<std::byte> noise = test::random_bytes(size + 2000, random);
  runtime::Stream stream = runtime::make_stream();
  runtime::DeviceMemory device_memory = runtime::allocate_device(Bytes{size});
  runtime::PinnedMemory pinned_memory = runtime::allocate_pinned(Bytes{size});
  runtime::Pages pageable_memory = runtime::map_pages(size);
  std::span<std::byte> device{device_memory.get(), size};
  std::span<std::byte> pinned{pinned_memory.get(), size};
  std::span<std::byte> pageable{pageable_memory.get(), size};
};

TEST_F(CopyPieces, EveryWayWritesThePiecesAndNothingElse) {
  for (const plan::Way way : plan::way_names.values()) {
    if (way == plan::Way::Batch && !runtime::has_batch_call(stream.get())) continue;
    for (const plan::BusDirection direction : {plan::BusDirection::H2D, plan::BusDirection::D2H}) {
      const auto [to, from] = direction == plan::BusDirection::H2D ? std::pair{device, pinned}
                                                                   : std::pair{pinned, device};
      // The kernel's list is so long that it is launched in two parts.
      const std::vector pieces =
          test::random_pieces(size, way == plan::Way::Gather ? 200 : 40'000, random);
      const std::vector expected = fill(to, from, pieces);
      runtime::enqueue_pieces(way, {direction, to.data(), from.data(), {pieces, size, size}},
                              stream.get());
      cuda.finish_all();
      EXPECT_TRUE(holds(to, expected)) << plan::way_names[way];
    }
  }
}

TEST_F(CopyPieces, OfPinnedMemoryWaitForNothingAndKeepTheirListsUntilTheyRun) {
  std::vector expected = fill(device, pinned, {});
  cuda.calls.clear();
  for (int call = 0; call < 6; ++call) {
    std::vector pieces = test::random_pieces(size, 20'000, random);
    expected = test::after_copy(expected, pinned, pieces);
    copy_pieces(device, pinned, pieces, stream.get());
    std::ranges::fill(pieces, CopyPiece{});
  }
  EXPECT_THAT(cuda.calls, testing::Not(testing::Contains(testing::HasSubstr("Synchronize"))));
  EXPECT_EQ(calls_of("launch"), 6);
  EXPECT_EQ(calls_of("cudaHostAlloc"), 6);
  EXPECT_FALSE(holds(device, expected));
  cuda.finish_all();
  EXPECT_TRUE(holds(device, expected));

  cuda.calls.clear();
  copy_pieces(device, pinned, every_other(200, 512), stream.get());
  EXPECT_EQ(calls_of("cudaHostAlloc"), 0);
}

TEST_F(CopyPieces, InAShortListNeedOnlyALaunch) {
  const std::vector pieces = every_other(100, 512);
  const std::vector expected = fill(device, pinned, pieces);
  cuda.calls.clear();
  copy_pieces(device, pinned, pieces, stream.get());
  EXPECT_EQ(calls_of("launch"), 1);
  EXPECT_EQ(calls_of("cudaHostAlloc"), 0);
  EXPECT_EQ(calls_of("cudaEventRecord"), 0);
  cuda.finish_all();
  EXPECT_TRUE(holds(device, expected));
}

TEST_F(CopyPieces, HaveUsedAPageableArrayWhenTheyReturn) {
  const std::vector pieces = test::random_pieces(size, 3000, random);
  const std::vector sent = fill(device, pageable, pieces);
  copy_pieces(device, pageable, pieces, stream.get());
  std::memset(pageable.data(), 0, size);
  cuda.finish_all();
  EXPECT_TRUE(holds(device, sent));

  const std::vector fetched = fill(pageable, device, pieces);
  copy_pieces(pageable, device, pieces, stream.get());
  EXPECT_TRUE(holds(pageable, fetched));
}

TEST_F(CopyPieces, OfAPartlyRegisteredArrayAreTreatedAsPageable) {
  const Registration part{pageable.first(8192)};
  for (const CopyPiece piece : {CopyPiece{0, 0, 100}, CopyPiece{8000, 0, 400}}) {
    const std::vector expected = fill(pageable, device, {&piece, 1});
    copy_pieces(pageable, device, {&piece, 1}, stream.get());
    EXPECT_TRUE(holds(pageable, expected));
  }
  cuda.calls.clear();
  copy_pieces(device, pageable, std::vector<CopyPiece>{{0, 9000, 100}}, stream.get());
  EXPECT_EQ(calls_of("H2D"), 1);
  cuda.finish_all();
}

TEST_F(CopyPieces, FollowTheWorkThatFillsTheirSourceHoweverItIsRegistered) {
  constexpr std::size_t third = size / 3;
  for (unsigned registered = 0; registered < 8; ++registered) {
    std::array<std::optional<Registration>, 3> thirds;
    for (std::size_t i = 0; i < thirds.size(); ++i) {
      if ((registered >> i & 1U) != 0) thirds.at(i).emplace(pageable.subspan(i * third, third));
    }
    const std::vector pieces = test::random_pieces(size, 50, random);
    fill(pageable, pinned, {});
    const std::vector expected = fill(device, pinned, pieces);
    cuda.launch(stream.get(), [&] { std::memcpy(pageable.data(), pinned.data(), size); });
    copy_pieces(device, pageable, pieces, stream.get());
    cuda.finish_all();
    EXPECT_TRUE(holds(device, expected)) << registered;
  }
}

TEST_F(CopyPieces, PinNoMoreBlocksBecauseAnotherStreamIsHeldUp) {
  const std::vector pieces = every_other(200, 512);
  const runtime::Stream held = runtime::make_stream();
  const auto gate = std::make_shared<test::FakeCuda::Work>();
  cuda.enqueue(held.get(), {}, gate);
  copy_pieces(device, pinned, pieces, held.get());
  cuda.stream(held.get()).last->queries = -1000;  // or the fake would try to finish it
  cuda.calls.clear();
  for (int call = 0; call < 30; ++call) {
    copy_pieces(device, pinned, pieces, stream.get());
    OVERLAP_CUDA(cudaStreamSynchronize(stream.get()));
  }
  EXPECT_EQ(calls_of("cudaHostAlloc"), 1);
  gate->done = true;
  cuda.finish_all();
}

TEST_F(CopyPieces, LeaveAnotherThreadsCaptureAlone) {
  cuda.other_thread_captures = true;
  for (const std::span source : {pinned, pinned, pageable})
    EXPECT_NO_THROW(copy_pieces(device, source, every_other(200, 512), stream.get()));
  EXPECT_EQ(cuda.capture_mode, cudaStreamCaptureModeGlobal);
  cuda.finish_all();
}

// In this profile the batch call wins at 384 KiB.
TEST_F(CopyPieces, OfARoundSizeGoTheWayThatIsPredictedForThatSize) {
  setenv("OVERLAP_PROFILE", OVERLAP_SOURCE_DIR "/results/h200/pieces/profile.json.gz", 1);
  cuda.device_count = 8;
  const runtime::DeviceGuard current{7};  // for which no other test has asked for a profile
  constexpr std::size_t block = 256 << 10;
  constexpr std::size_t count = 512;
  const runtime::DeviceMemory to = runtime::allocate_device(Bytes{count * block});
  std::vector<CopyPiece> pieces(count);
  for (std::size_t i = 0; i < pieces.size(); ++i) pieces[i] = {i * block, 0, block};
  cuda.calls.clear();
  copy_pieces(std::span{to.get(), count * block}, pinned, pieces, stream.get());
  EXPECT_EQ(calls_of("launch"), 1);
  cuda.finish_all();
}

TEST_F(CopyPieces, ThatContinueEachOtherAreOneCopy) {
  std::vector<CopyPiece> pieces{{.to = 7, .from = 99, .size = 0}};
  for (std::size_t i = 0; i < 1000; ++i) pieces.push_back({5 + 100 * i, 100 * i, 100});
  const std::vector expected = fill(device, pinned, pieces);
  cuda.calls.clear();
  copy_pieces(device, pinned, pieces, nullptr);
  EXPECT_EQ(calls_of("H2D"), 1);
  EXPECT_EQ(calls_of("launch"), 0);
  cuda.finish_all();
  EXPECT_TRUE(holds(device, expected));

  std::vector<CopyPiece> rows(7);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = {24 * i, 24 * i + (i < 5 ? 0 : 8), 24};
  EXPECT_EQ((runtime::PieceList{rows, 240, 240}.runs()), 2);
}

TEST_F(CopyPieces, InAGraphAreCopiesThatNeedNoList) {
  cuda.calls.clear();
  runtime::capture_graph(stream.get(),
                         [&] { copy_pieces(pinned, device, every_other(50, 64), stream.get()); });
  EXPECT_EQ(calls_of("D2H"), 50);
}

TEST_F(CopyPieces, AreRefusedExactlyWhenTwoWriteOneByte) {
  std::size_t refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    // Rows of any size, pieces on a grid, and pieces anywhere, both dense and sparse.
    const std::size_t grid = trial % 3 == 2 ? 1 : 1 + random() % 96;
    const std::size_t places = std::size_t{8} << random() % 14;
    std::vector<CopyPiece> pieces(2 + random() % 10);
    for (CopyPiece& piece : pieces)
      piece = {.to = grid * (random() % places),
               .size = trial % 3 == 0 ? grid : grid * (random() % 4)};
    if (trial % 5 == 0) pieces.back().to = pieces.front().to + random() % (2 * grid);
    bool overlap = false;
    for (const CopyPiece& one : pieces) {
      for (const CopyPiece& other : pieces) {
        overlap |=
            &one != &other &&
            !intersect({one.to, one.to + one.size}, {other.to, other.to + other.size}).empty();
      }
    }
    const auto check = [&] { return runtime::PieceList{pieces, grid * (places + 5), 3 * grid}; };
    if (overlap) {
      ASSERT_THROW(check(), InputError) << trial;
    } else {
      ASSERT_NO_THROW(check()) << trial;
    }
    refused += overlap ? 1 : 0;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(500), testing::Lt(2500)));
}

TEST_F(CopyPieces, SayWhatIsWrongAndCopyNothing) {
  using testing::HasSubstr;
  EXPECT_EQ(refusal(device, pinned, {{0, 0, 8}, {64, 0, 8}, {4, 0, 8}}),
            "pieces 0 and 2 overlap: both write byte 4 of the destination");
  EXPECT_THAT(refusal(device, pinned, {{0, 0, 8}, {size, 0, 8}}), HasSubstr("piece 1 is out of"));
  EXPECT_THAT(refusal(device, pinned, {{0, size - 7, 8}}), HasSubstr("of the source"));
  EXPECT_THAT(refusal(device, pinned, {{8, 8, ~std::size_t{}}}), HasSubstr("out of range"));
  EXPECT_THAT(refusal(device, pinned, {{~std::size_t{7}, 0, 8}}), HasSubstr("out of range"));
  EXPECT_THAT(refusal(pageable, pinned, {{0, 0, 8}}), HasSubstr("both arrays are on the host"));
  EXPECT_THAT(refusal(device, device, {{0, 8, 8}}), HasSubstr("both arrays are on the GPU"));
  cuda.read_only_mapping = pageable.data();
  const Registration read_only{pageable};
  EXPECT_THAT(refusal(pageable, device, {{0, 0, 8}}), HasSubstr("read-only"));
  EXPECT_TRUE(cuda.idle());
  EXPECT_EQ(refusal(device, pinned, {}), "");
  EXPECT_EQ(refusal(device, pinned, {{size - 8, size - 8, 8}, {size, size, 0}}), "");
}

TEST_F(CopyPieces, LeakNothingWhicheverCallFails) {
  const std::vector pieces = every_other(40, 16'000);
  const std::size_t before = cuda.live_handles();
  for (const auto& [to, from] :
       {std::pair{device, pinned}, {device, pageable}, {pageable, device}}) {
    for (std::size_t failing = 0;; ++failing) {
      cuda.calls.clear();
      cuda.failing_call = failing;
      try {
        copy_pieces(to, from, pieces, stream.get());
        EXPECT_LE(cuda.calls.size(), failing);
        break;
      } catch (const CudaError&) {
        EXPECT_EQ(cuda.live_handles(), before);
      }
    }
  }
  cuda.failing_call.reset();
}

using Pinning = test::OnFakeCuda;

TEST_F(Pinning, ALargeVectorIsHugePagesThatAreRegistered) {
  {
    PinnedVector<char> large;
    large.reserve(5'000'000);
    EXPECT_THAT(cuda.calls, testing::ElementsAre("cudaHostRegister"));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(large.data()) % runtime::huge_page.count(), 0);
    const PinnedVector<char> small(1000);
    EXPECT_EQ(calls_of("cudaHostAlloc"), 1);
  }
  EXPECT_EQ(cuda.live_handles(), 0);
}

TEST_F(Pinning, ARegistrationLeavesWhatPartlyTouchedMemoryHolds) {
  constexpr std::size_t size = 9'000'000;
  const runtime::Pages pages = runtime::map_pages(size);
  const std::span memory{pages.get() + 3, size - 3};
  memory.front() = memory[3'000'000] = memory.back() = std::byte{1};
  const Registration registered{memory};
  for (const std::size_t at : {std::size_t{}, std::size_t{3'000'000}, memory.size() - 1})
    EXPECT_EQ(memory[at], std::byte{1});
  EXPECT_EQ(memory[memory.size() / 2], std::byte{});
}

}  // namespace
}  // namespace overlap
