#include "fake_cuda/fake_jobs.hpp"

namespace overlap::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class DeviceArrays : public OnFakeCuda {
 protected:
  /// found[i] = table[keys[i]]
  Job lookup_in(std::span<const int> table, const Pattern& pattern) {
    Job job{keys.size()};
    const auto entries = job.in("table", table, pattern);
    const auto in = job.in("keys", keys);
    const auto out = job.out("found", found);
    set_kernel(job, [=](const Chunk& chunk) {
      return [t = chunk[entries], x = chunk[in], y = chunk[out]](std::size_t i) { y[i] = t[x[i]]; };
    });
    return job;
  }

  PinnedVector<int> keys = counting<PinnedVector<int>>(4000);
  PinnedVector<int> found = PinnedVector<int>(4000);
};

TEST_F(DeviceArrays, AreUsedWhereTheyLieAndNeverCopied) {
  const DeviceInts tripled{keys.size()};
  for (const RunOptions& options : every_plan()) {
    std::ranges::fill(tripled, -1);
    Runner there{tripling(keys, tripled), options};
    there.run();
    cuda.calls.clear();
    there.run();
    EXPECT_EQ(calls_of("D2H"), 0);

    std::ranges::fill(found, -1);
    Runner back{lookup_in(tripled, whole()), options};
    back.run();
    EXPECT_TRUE(is_tripled(keys, found));
    EXPECT_LE(back.choice().device_memory, Bytes{2 * keys.size() * sizeof(int)});
  }
  check(lookup_in(tripled, whole()));
}

TEST_F(DeviceArrays, AnUpdateInPlaceHappensOnceThoughTheKernelIsTimed) {
  const DeviceInts totals{keys.size()};
  std::ranges::fill(totals, 0);
  Job job{keys.size()};
  const auto in = job.in("keys", keys);
  const auto out = job.in_out("totals", totals);
  set_kernel(job, [=](const Chunk& chunk) {
    return [x = chunk[in], y = chunk[out]](std::size_t i) { y[i] += x[i]; };
  });
  Runner runner{job};
  for (int run = 0; run < 3; ++run) runner.run();
  EXPECT_GT(runner.choice().predicted, Seconds{});
  EXPECT_TRUE(is_tripled(keys, totals));
}

TEST_F(DeviceArrays, CarryOneJobsResultToTheNextInASequence) {
  const DeviceInts tripled{keys.size()};
  const Job first = tripling(keys, tripled);
  const Job second = lookup_in(tripled, whole());
  for (const RunOptions& options : every_plan()) {
    std::ranges::fill(tripled, -1);
    std::ranges::fill(found, -1);
    Runner{Sequence{}.then(first).then(second).fetch(found), options}.run();
    EXPECT_TRUE(is_tripled(keys, found));
  }
  EXPECT_THAT([&] { Runner{Sequence{}.then(first).then_on_host(second).fetch(found)}.run(); },
              ThrowsMessage<InputError>(HasSubstr("a step on the host uses it")));
}

TEST_F(DeviceArrays, MustBeOnTheJobsDevice) {
  cuda.device_count = 2;
  const DeviceInts table{keys.size()};
  const Job job = lookup_in(table, whole());
  EXPECT_THAT([&] { Runner(job, {.devices = {1}}).run(); },
              ThrowsMessage<InputError>(HasSubstr("table is on device 0")));
  EXPECT_THAT([&] { Runner(job, {.devices = {0, 1}}).run(); },
              ThrowsMessage<InputError>(HasSubstr("cannot be split over GPUs")));
}

TEST_F(DeviceArrays, AKeptInputIsSentAgainOnlyOnceItHasChanged) {
  std::vector<int> table(keys.size(), 1);
  Runner runner{lookup_in(table, whole().kept())};
  runner.run();
  std::ranges::fill(table, 2);
  runner.changed(keys);
  runner.run();
  EXPECT_THAT(found, testing::Each(1));
  runner.changed(std::span{table}.last(1));
  runner.submit().wait();
  EXPECT_THAT(found, testing::Each(2));
  EXPECT_GE(runner.choice().device_memory, Bytes{table.size() * sizeof(int)});
  EXPECT_THROW(Runner(lookup_in(table, whole().kept()), {.budget = 8_KiB}).run(), OutOfMemory);
}

}  // namespace
}  // namespace overlap::test
