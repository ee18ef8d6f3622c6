#include <numeric>
#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>

#include "gpu/gpu_fixture.hpp"
#include "overlap/overlap.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Words = std::span<unsigned>;

__host__ __device__ unsigned smoothed(const unsigned* in, std::size_t i, std::size_t size) {
  return 3 * in[i] + in[i > 0 ? i - 1 : i] + 7 * in[i + 1 < size ? i + 1 : i];
}

__global__ void smooth_kernel(const unsigned* in, unsigned* out, std::size_t begin, std::size_t end,
                              std::size_t size) {
  const std::size_t i = begin + std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < end) out[i] = smoothed(in, i, size);
}

Job smooth(Words from, Words to) {
  const std::size_t size = to.size();
  Job job{size};
  const auto in = job.in("from", from, halo(1, 1));
  const auto out = job.out("to", to);
  job.on_gpu([=](const Chunk& chunk) {
    smooth_kernel<<<(chunk.size() + 255) / 256, 256, 0, chunk.stream>>>(
        chunk[in], chunk[out], chunk.begin, chunk.end, size);
  });
  job.on_cpu([=](const Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i)
      chunk[out][i] = smoothed(chunk[in], i, size);
  });
  return job;
}

std::vector<unsigned> smooth_on_cpu(const std::vector<unsigned>& in) {
  std::vector<unsigned> out(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) out[i] = smoothed(in.data(), i, in.size());
  return out;
}

constexpr std::size_t words = 1'000'003;
constexpr Bytes each{words * sizeof(unsigned)};

/// a to b to c; the host smooths part of c into b; and b to d.
template <class Vector>
struct Chain {
  Vector a = Vector(words), b = Vector(words), c = Vector(words), d = Vector(words);
  Job first = smooth(a, b);
  Job second = smooth(b, c);
  Job patch = smooth(Words{c}.subspan(500, 1000), Words{b}.subspan(700'000, 1000));
  Job last = smooth(b, d);
  Sequence sequence = Sequence{}.then(first).then(second).then_on_host(patch).then(last).fetch(d);

  Choice expect_right(const RunOptions& options) {
    Runner runner{sequence, options};
    for (const unsigned start : {1, 2}) {
      std::iota(a.begin(), a.end(), start);
      std::vector<unsigned> middle = smooth_on_cpu({a.begin(), a.end()});
      const std::vector<unsigned> after = smooth_on_cpu(middle);
      std::ranges::copy(smooth_on_cpu({&after[500], &after[1500]}), &middle[700'000]);
      runner.run();
      EXPECT_TRUE(std::ranges::equal(d, smooth_on_cpu(middle)));
    }
    return runner.choice();
  }
};

using Sequences = test::OnGpu;

TEST_F(Sequences, AreRightAtOddSizesUnderEveryStrategy) {
  Chain<PinnedVector<unsigned>> chain;
  for (const Strategy strategy : {Strategy::Explicit, Strategy::Implicit, Strategy::Streams}) {
    chain.expect_right({.strategy = strategy, .chunks = 5});
  }
  const Choice streams = chain.expect_right({.strategy = Strategy::Streams, .chunks = 5});
  EXPECT_EQ(streams.saved.count() + 8000, each.count() * 4);
}

TEST_F(Sequences, AreRightUnderTheModelsPickABudgetAndASplit) {
  Chain<PinnedVector<unsigned>> pinned;
  Chain<std::vector<unsigned>> pageable;
  for (const RunOptions& options :
       {RunOptions{}, RunOptions{.devices = {0, 0}},
        RunOptions{.strategy = Strategy::Streams, .budget = each * 5 / 2},
        RunOptions{.devices = {0, 0}, .shares = {2, 1}},
        RunOptions{.budget = each * 5 / 2, .devices = {0, 0}, .shares = {1, 1}}}) {
    const Choice choice = pinned.expect_right(options);
    EXPECT_LE(choice.device_memory, options.budget.value_or(1_GB));
    EXPECT_GT(choice.apart, choice.predicted);
    pageable.expect_right(options);
  }
}

TEST_F(Sequences, PassTheBenchOnOneGpuListedTwice) {
  Chain<PinnedVector<unsigned>> chain;
  const std::vector<SweptCase> cases =
      bench(chain.sequence, "chain", {}, {.chunks = 3, .devices = {0, 0}, .shares = {1, 2}});
  EXPECT_EQ(cases.size(), 5U);
  EXPECT_THAT(cases, testing::Each(testing::Field(&SweptCase::fault, "")));
}

TEST_F(Sequences, WhatAHostJobThrowsReachesTheCaller) {
  Chain<PinnedVector<unsigned>> chain;
  chain.patch.on_cpu([](const Chunk&) { throw std::domain_error("no"); });
  EXPECT_THROW(Runner(chain.sequence, {.strategy = Strategy::Explicit}).run(), std::domain_error);
}

TEST_F(Sequences, ABatchGivesEachJobItsResultAndItsFinish) {
  std::vector<unsigned> small(1001, 5);
  std::vector<unsigned> small_out(small.size());
  PinnedVector<unsigned> large(5'000'011, 2);
  PinnedVector<unsigned> large_out(large.size());
  const Job one = smooth(large, large_out);
  const Job other = smooth(small, small_out);
  Runner runner{Batch{}.add(one).add(other)};
  const std::vector<Seconds> finishes = runner.run_traced();
  EXPECT_THAT(runner.choice().order, testing::UnorderedElementsAre(0, 1));
  EXPECT_THAT(finishes, testing::ElementsAre(testing::Gt(Seconds{}), testing::Gt(Seconds{})));
  EXPECT_THAT(small_out, testing::Each(55));
  EXPECT_EQ(std::ranges::count(large_out, 22), std::ssize(large_out));
}

TEST(Linking, AMistakeIsRefusedWithNoGpu) {
  std::vector<unsigned> a(9);
  std::vector<unsigned> b(9);
  const Job there = smooth(a, b);
  const Job back = smooth(b, a);
  EXPECT_THAT([&] { Runner{Sequence{}.then(there)}; },
              ThrowsMessage<InputError>(HasSubstr("fetch()")));
  EXPECT_THAT([&] { Runner{Sequence{}.then(there).fetch(a)}; },
              ThrowsMessage<InputError>(HasSubstr("none of its jobs writes")));
  EXPECT_THAT([&] { Runner{Batch{}.add(there).add(back)}; },
              ThrowsMessage<InputError>(HasSubstr("not independent")));
  EXPECT_THROW(Runner{Batch{}}, InputError);
}

TEST(Linking, ALoneJobNeedNotBeAskedForAllThatItWrites) {
  std::vector<unsigned> wanted(9);
  std::vector<unsigned> scratch(9);
  std::vector<unsigned> updated(9);
  Job job{wanted.size()};
  job.out("wanted", wanted);
  job.out("scratch", scratch);
  job.in_out("updated", updated);
  job.on_cpu([](const Chunk&) {});
  EXPECT_NO_THROW(Runner{Sequence{}.then(job).fetch(wanted)});
  EXPECT_THAT([&] { Runner{Sequence{}.then_on_host(job).fetch(wanted)}; },
              ThrowsMessage<InputError>(HasSubstr("no step runs on the GPU")));
}

TEST(Linking, FindsWhatEachArrayIsFor) {
  const Chain<std::vector<unsigned>> chain;
  const detail::Linked linked = chain.sequence.link();
  const auto direction_of = [&](const std::vector<unsigned>& values) {
    const auto found =
        std::ranges::find(linked.host.addresses, std::as_bytes(std::span{values}).data());
    return linked.host.buffers[found - linked.host.addresses.begin()].direction;
  };
  ASSERT_EQ(linked.host.buffers.size(), 4U);
  EXPECT_EQ(direction_of(chain.a), Direction::In);
  EXPECT_EQ(direction_of(chain.b), Direction::Intermediate);
  EXPECT_EQ(direction_of(chain.d), Direction::Out);
}

}  // namespace
}  // namespace overlap
