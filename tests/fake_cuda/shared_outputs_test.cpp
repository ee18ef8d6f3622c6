#include "fake_cuda/fake_jobs.hpp"
#include "plan/checker.hpp"
#include "strategies/strategy.hpp"

namespace overlap::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using SharedOutputs = OnFakeCuda;

Job histogram_of(std::span<const int> values, std::span<int> counts) {
  Job job{values.size()};
  const auto in = job.in("values", values);
  const auto bins = job.accumulate("counts", counts);
  set_kernel(job, [=, size = counts.size()](const Chunk& chunk) {
    return [=, x = chunk[in], y = chunk[bins]](std::size_t i) { ++y[x[i] % size]; };
  });
  return job;
}

/// Yields each multiple of three, `copies` times over.
Job multiples_of_three(std::span<const int> values, std::span<int> kept, std::size_t& length,
                       std::size_t copies = 1) {
  Job job{values.size()};
  const auto in = job.in("values", values);
  const auto out = job.append("kept", kept, length, copies);
  set_kernel(job, [=](const Chunk& chunk) {
    return [=, x = chunk[in], yield = chunk[out]](std::size_t i) {
      for (std::size_t copy = 0; copy < copies && x[i] % 3 == 0; ++copy)
        yield.values[(*yield.count)++] = x[i];
    };
  });
  return job;
}

TEST_F(SharedOutputs, AHistogramCountsEachValueOnceInEachRun) {
  const auto values = counting<PinnedVector<int>>(7000);
  PinnedVector<int> pinned(7, -1);
  std::vector<int> pageable(7, -1);
  const DeviceInts on_device{7};
  for (const std::span<int> counts : std::vector<std::span<int>>{pinned, pageable, on_device}) {
    for (const RunOptions& options : every_plan()) {
      Runner runner{histogram_of(values, counts), options};
      for (int run = 0; run < 2; ++run) {
        runner.run();
        EXPECT_THAT(std::vector(counts.begin(), counts.end()), testing::Each(1000));
      }
    }
  }
  check(histogram_of(values, pinned));
}

TEST_F(SharedOutputs, NoItemsGiveZerosAndAnEmptyOutput) {
  EXPECT_EQ(Runner{tripling({}, {})}.run(), Seconds{});
  std::vector<int> counts(3, -1);
  Runner{histogram_of({}, counts)}.run();
  EXPECT_THAT(counts, testing::Each(0));
  std::size_t length = 5;
  Runner{multiples_of_three({}, counts, length)}.run();
  EXPECT_EQ(length, 0);
}

TEST_F(SharedOutputs, AppendedValuesArePackedInOrderAndTheRestIsLeftAlone) {
  const auto values = counting<PinnedVector<int>>(7001);
  PinnedVector<int> pinned(5000);
  std::vector<int> pageable(5000);
  const DeviceInts on_device{5000};
  std::vector<int> expected(5000, -1);
  for (int i = 0; i < 2 * 2334; ++i) expected[i] = i / 2 * 3;
  std::size_t length = 0;
  for (const std::span<int> kept : std::vector<std::span<int>>{pinned, pageable, on_device}) {
    for (const RunOptions& options : every_plan()) {
      Runner runner{multiples_of_three(values, kept, length, 2), options};
      for (int run = 0; run < 2; ++run) {
        std::ranges::fill(kept, -1);
        runner.run();
        EXPECT_EQ(length, 2 * 2334);
        EXPECT_TRUE(std::ranges::equal(kept, expected));
      }
    }
  }
  check(multiples_of_three(values, pinned, length, 2));
}

auto overflows() {
  return ThrowsMessage<InputError>(
      HasSubstr("kept has room for 600 values, and the chunks yielded 1000"));
}

TEST_F(SharedOutputs, AnOutputThatIsTooShortIsFilledAndReported) {
  const auto values = counting<PinnedVector<int>>(3000);
  std::size_t pageable = 0;
  PinnedVector<std::size_t> pinned(1);
  const DeviceInts on_device{2};
  const std::vector<std::function<void(Runner&)>> ways{
      [](Runner& runner) { runner.run(); }, [](Runner& runner) { runner.run_traced(); },
      [](Runner& runner) { runner.submit().wait(); },
      [](Runner& runner) {
        for (const Future future = runner.submit(); !future.is_ready();) {
        }
      }};
  for (std::size_t* length :
       {&pageable, pinned.data(), reinterpret_cast<std::size_t*>(on_device.data())}) {
    for (const auto& way : ways) {
      std::vector<int> kept(601, -1);
      *length = 0;
      Runner runner{multiples_of_three(values, std::span{kept}.first(600), *length),
                    {Strategy::Streams, 4}};
      EXPECT_THAT([&] { way(runner); }, overflows());
      EXPECT_EQ(*length, 600);
      EXPECT_EQ(kept[599], 3 * 599);
      EXPECT_EQ(kept[600], -1);
    }
  }
}

TEST_F(SharedOutputs, EachFutureReportsItsOwnRunAndTheStreamSeesALengthThatFits) {
  PinnedVector<int> values(3000);
  PinnedVector<int> kept(600);
  std::size_t length = 0;
  const runtime::Stream stream = runtime::make_stream();
  std::vector<Future> futures;
  std::vector<std::size_t> seen;
  {
    Runner runner{multiples_of_three(values, kept, length)};
    for (const int multiples : {1000, 600, 1000, 5, 0}) {
      cuda.launch(stream.get(), [&, multiples] {
        std::ranges::fill(values, 1);
        std::fill_n(values.begin(), multiples, 3);
      });
      futures.push_back(runner.submit({}, stream.get()));
      cuda.launch(stream.get(), [&] { seen.push_back(length); });
    }
  }
  OVERLAP_CUDA(cudaStreamSynchronize(stream.get()));
  EXPECT_THAT(seen, testing::ElementsAre(600, 600, 600, 5, 0));
  for (const int run : {0, 2}) EXPECT_THAT([&] { futures[run].wait(); }, overflows());
  for (const int run : {1, 3, 4}) EXPECT_NO_THROW(futures[run].wait());
}

TEST_F(SharedOutputs, TheCheckerCatchesEachWaitThatIsDropped) {
  const auto values = counting<PinnedVector<int>>(3000);
  PinnedVector<int> out(3000);
  std::size_t length = 0;
  for (const Job& job : {histogram_of(values, out), multiples_of_three(values, out, length)}) {
    const plan::Plan sound = strategies::make_plan(Strategy::Streams, job, {.chunks = 4});
    ASSERT_EQ(plan::find_hazard(job, sound), std::nullopt);
    for (std::size_t id = 0; id < sound.operations.size(); ++id) {
      for (const plan::OperationId awaited : sound.operations[id].waits) {
        // The last copy follows the memset through the launches as well.
        if (id + 1 == sound.operations.size() && awaited == 1) continue;
        plan::Plan broken = sound;
        std::erase(broken.operations[id].waits, awaited);
        EXPECT_NE(plan::find_hazard(job, broken), std::nullopt) << id;
      }
    }
  }
}

TEST_F(SharedOutputs, AreRefusedWhereTheyWouldBeWrong) {
  const auto values = counting<PinnedVector<int>>(3000);
  std::vector<int> counts(7);
  const Job job = histogram_of(values, counts);
  EXPECT_THAT([&] { Runner(job, {.devices = {0, 0}}).run(); },
              ThrowsMessage<InputError>(HasSubstr("counts is shared by all chunks")));
  EXPECT_THAT([&] { Runner{Batch{}.add(job)}; },
              ThrowsMessage<InputError>(HasSubstr("must run by itself")));
}

}  // namespace
}  // namespace overlap::test
