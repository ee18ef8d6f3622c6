// Every test runs on all of four ranks under mpirun. Servers use the CPU reference, or the real GPU
// engine on the fake CUDA.

#include <thread>

#include "fake_cuda/fake_jobs.hpp"
#include "overlap/remote.hpp"

namespace overlap::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Ints = std::vector<int>;
using Input = std::span<const int>;
using Output = std::span<int>;

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/// to[i] += scale * table[from[i] % table.size()]
Job looking_up(int scale, std::span<const int> table, std::span<const int> from,
               std::span<int> to) {
  Job job{to.size()};
  const auto entries = job.in("table", table, whole().kept());
  const auto in = job.in("from", from);
  const auto out = job.in_out("to", to);
  set_kernel(job, [=, size = table.size()](const Chunk& chunk) {
    return [=, t = chunk[entries], x = chunk[in], y = chunk[out]](std::size_t i) {
      y[i] += scale * t[x[i] % size];
    };
  });
  return job;
}

/// Each column becomes the sum of its two neighbours. Rows have padding.
Job blurring(Extent extent, std::span<const int> from, std::span<int> to) {
  const std::size_t pitch = extent.width + 3;
  Job job{extent.width};
  const auto in = job.in("from", from, by_columns(extent, pitch).with_halo(1));
  const auto out = job.out("to", to, by_columns(extent, pitch));
  set_kernel(job, [=](const Chunk& chunk) {
    return [=, x = chunk[in], y = chunk[out]](std::size_t column) {
      for (std::size_t i = column; i < extent.height * pitch; i += pitch)
        y[i] = (column > 0 ? x[i - 1] : 0) + (column + 1 < extent.width ? x[i + 1] : 0);
    };
  });
  return job;
}

template <class Offsets>
Job summing_rows(Offsets offsets, std::span<const int> values, std::span<int> total) {
  Job job{offsets.size() - 1};
  const auto starts = job.in("offsets", offsets, halo(0, 1, 1));
  const auto in = job.in("values", values, by_offsets(offsets));
  const auto out = job.accumulate("total", total);
  set_kernel(job, [=](const Chunk& chunk) {
    return [s = chunk[starts], x = chunk[in], y = chunk[out]](std::size_t row) {
      for (int i = s[row]; i < s[row + 1]; ++i) y[row % 2] += x[i];
    };
  });
  return job;
}

/// It takes far longer on one rank.
Job slow_on(int rank, std::span<const int> from, std::span<int> to) {
  Job job = tripling(from, to);
  job.on_cpu([=](const Chunk& chunk) {
    if (own_rank() == rank) std::this_thread::sleep_for(1s * chunk.size() / (2.0 * to.size()));
  });
  return job;
}

/// Each item tells whether the last input had arrived by its time.
Job peeking(std::span<const int> from, std::span<int> to) {
  Job job = tripling(from, to);
  job.on_cpu([=](const Chunk& chunk) {
    std::ranges::fill(to.subspan(chunk.begin, chunk.size()), from.back() != 0 ? 1 : 0);
  });
  return job;
}

class Ranks : public OnFakeCuda {
 protected:
  /// The ranks below `clients` run `work`, and the rest serve.
  void run(int clients, const ServerOptions& options,
           const std::function<void(const Client&)>& work) const {
    if (own_rank() < clients) return work(Client{MPI_COMM_WORLD});
    Server{MPI_COMM_WORLD, options}.serve(
        {triple, look_up, blur, sum_rows, sum_rows_by_span, slow, peek});
  }

  const RemoteKernel<Input, Output> triple{"triple", tripling};
  const RemoteKernel<int, Input, Input, Output> look_up{"look up", looking_up};
  const RemoteKernel<Extent, Input, Output> blur{"blur", blurring};
  const RemoteKernel<const Ints&, Input, Output> sum_rows{"sum rows", summing_rows<const Ints&>};
  const RemoteKernel<Input, Input, Output> sum_rows_by_span{"sum rows by span",
                                                            summing_rows<std::span<const int>>};
  const RemoteKernel<int, Input, Output> slow{"slow", slow_on};
  const RemoteKernel<Input, Output> peek{"peek", peeking};

  const Ints from = counting<Ints>(30'001);
  Ints to = Ints(from.size());
};

// NOLINTNEXTLINE(misc-multiple-inheritance): it is how GoogleTest adds a parameter
class OnEachEngine : public Ranks, public testing::WithParamInterface<bool> {
 protected:
  const ServerOptions server{.on_cpu = GetParam()};
};
INSTANTIATE_TEST_SUITE_P(CpuOrGpu, OnEachEngine, testing::Bool());

TEST_P(OnEachEngine, EachByteCrossesOnceAtAnyCountOfChunks) {
  run(1, server, [&](const Client& client) {
    for (const std::optional<std::size_t> chunks : {std::optional<std::size_t>{}, {1}, {2}, {37}}) {
      std::ranges::fill(to, -1);
      const RemoteRun done = RemoteRunner{client, triple(from, to), {.chunks = chunks}}.run();
      EXPECT_TRUE(is_tripled(from, to));
      EXPECT_EQ(done.sent, 4_B * from.size());
      EXPECT_EQ(done.received, 4_B * from.size());
    }
    EXPECT_EQ(RemoteRunner(client, triple({}, {})).run().sent, 0_B);
  });
}

TEST_P(OnEachEngine, AKeptInputIsSentAgainOnlyWhenItHasChanged) {
  run(1, server, [&](const Client& client) {
    Ints table(1000, 1);
    RemoteRunner runner{client, look_up(2, table, from, to), {.ranks = {2}, .chunks = 4}};
    const Bytes each_run = 8_B * from.size();
    EXPECT_EQ(runner.run().sent, each_run + 4000_B);
    EXPECT_EQ(runner.run().sent, each_run);
    std::ranges::fill(table, 10);
    runner.changed(from);
    runner.changed(std::span{table}.last(1));
    EXPECT_EQ(runner.run().sent, each_run + 4000_B);
    EXPECT_THAT(to, testing::Each(2 + 2 + 20));
  });
}

TEST_P(OnEachEngine, SeveralServersShareAJobOfPitchedColumnsWithHalos) {
  run(1, server, [&](const Client& client) {
    constexpr Extent extent{1500, 700};
    const auto image = counting<Ints>((extent.width + 3) * extent.height);
    Ints expected(image.size(), -1);
    RemoteRunner{client, blur(extent, image, expected), {.ranks = {0}}}.run();
    ASSERT_EQ(expected[1], 2);
    for (const Ints& ranks : {Ints{1}, Ints{3, 1}, Ints{1, 2, 3}}) {
      Ints blurred(image.size(), -1);
      RemoteRunner runner{client, blur(extent, image, blurred), {ranks, ranks.size()}};
      EXPECT_THAT(runner.choice().shares,
                  testing::AllOf(testing::SizeIs(ranks.size()), testing::Each(testing::Gt(0))));
      EXPECT_EQ(runner.run().received, 4_B * (extent.width * extent.height));
      EXPECT_TRUE(blurred == expected);
    }
  });
}

TEST_P(OnEachEngine, RowsArriveWholeWhetherPackedOrSentOneByOneOrInParts) {
  run(1, server, [&](const Client& client) {
    constexpr Extent extent{600'000, 3};
    const auto image = counting<Ints>((extent.width + 3) * extent.height);
    Ints expected(image.size(), -1);
    RemoteRunner{client, blur(extent, image, expected), {.ranks = {0}}}.run();
    for (const std::size_t chunks : {2, 8, 64}) {  // rows of 1.2 MB, 300 kB and 38 kB
      Ints blurred(image.size(), -1);
      RemoteRunner{client, blur(extent, image, blurred), {{1}, chunks}}.run();
      EXPECT_TRUE(blurred == expected) << chunks;
    }
  });
}

TEST_P(OnEachEngine, AFunctionMayReadAVectorAndNotASpan) {
  run(1, server, [&](const Client& client) {
    const Ints offsets{0, 1, 1, 4, 10};
    const Ints values(10, 1);
    Ints total{-1, -1};
    RemoteRunner runner{client, sum_rows(offsets, values, total), {.chunks = 2}};
    for (int again = 0; again < 2; ++again) runner.run();
    EXPECT_THAT(total, ElementsAre(4, 6));
    EXPECT_THROW(RemoteRunner(client, sum_rows_by_span(offsets, values, total)).run(), InputError);
    EXPECT_THAT(
        [&] { RemoteRunner(client, sum_rows(offsets, values, total), {.ranks = {1, 2}}).run(); },
        ThrowsMessage<InputError>(HasSubstr("total is shared by all chunks")));
  });
}

TEST_P(OnEachEngine, JobsOfSeveralClientsRunAsOneBatch) {
  run(3, {.merge_window = 60s, .on_cpu = GetParam()}, [&](const Client& client) {
    const Ints table(10, own_rank() + 1);
    RemoteRunner runner{client,
                        own_rank() == 1 ? triple(from, to) : look_up(1, table, from, to),
                        {.chunks = 1 + own_rank()}};
    for (int again = 0; again < 2; ++again) EXPECT_EQ(runner.run().batch, 3);
    EXPECT_TRUE(own_rank() == 1 ? is_tripled(from, to) : to == Ints(to.size(), 2 * table[0]));
  });
}

TEST_P(OnEachEngine, ClientsThatShareTheSameServersDoNotWaitForEachOther) {
  run(2, server, [&](const Client& client) {
    RemoteRunner runner{client, triple(from, to), {.ranks = {2, 3}}};
    for (int again = 0; again < 10; ++again) runner.run();
    EXPECT_TRUE(is_tripled(from, to));
  });
}

TEST_F(Ranks, TheFirstChunksRunBeforeTheLastHaveArrived) {
  run(1, {.on_cpu = true}, [&](const Client& client) {
    const Ints ones(16'000'000, 1);
    Ints had_arrived(ones.size(), -1);
    RemoteRunner{client, peek(ones, had_arrived), {.ranks = {1}, .chunks = 16}}.run();
    EXPECT_EQ(had_arrived.front(), 0);
    EXPECT_EQ(had_arrived.back(), 1);
  });
}

TEST_F(Ranks, HistoryMovesAJobAwayFromASlowPlace) {
  run(1, {.on_cpu = true}, [&](const Client& client) {
    RemoteRunner{client, slow(1, from, to), {.ranks = {1}}}.run();
    EXPECT_GE(RemoteRunner(client, slow(1, from, to), {.ranks = {1}}).choice().predicted, 0.5s);
    EXPECT_THAT(RemoteRunner(client, slow(1, from, to)).choice().ranks,
                ElementsAre(testing::Gt(1)));

    RemoteRunner hopeful{client, triple(from, to), {.cpu_time = 1ns}};
    EXPECT_THAT(hopeful.choice().ranks, ElementsAre(0));
    EXPECT_EQ(hopeful.run().sent, 0_B);
    EXPECT_TRUE(is_tripled(from, to));
    EXPECT_THAT(RemoteRunner(client, triple(from, to), {.cpu_time = 1h}).choice().ranks,
                ElementsAre(testing::Gt(0)));
  });
}

TEST_F(Ranks, ABenchFileGivesAServerItsHistory) {
  ServerOptions options{.on_cpu = true};
  if (own_rank() == 2) options.benches = {OVERLAP_SOURCE_DIR "/results/h100/bench.json"};
  run(1, options, [&](const Client& client) {
    const RemoteKernel named_as_benched{"matmul", tripling};
    const auto caveat_on = [&](int rank) {
      return RemoteRunner{client, named_as_benched(from, to), {.ranks = {rank}}}.choice().caveat;
    };
    EXPECT_THAT(caveat_on(1), HasSubstr("no run of this kernel"));
    EXPECT_THAT(caveat_on(2), HasSubstr("of its smallest run"));
  });
}

/// Has one of the server's CUDA calls fail, counting from when it makes the job.
Job failing_at(std::size_t call, std::span<const int> table, std::span<const int> from,
               std::span<int> to) {
  if (own_rank() > 0) FakeCuda::get().failing_call = FakeCuda::get().calls.size() + call;
  return looking_up(1, table, from, to);
}

TEST_F(Ranks, AFailureAtAnyCudaCallIsThrownOnTheClient) {
  const RemoteKernel failing{"failing", failing_at};
  if (own_rank() > 0) {
    Server{MPI_COMM_WORLD}.serve({failing, triple});
    cuda.failing_call.reset();
    return;
  }
  const Client client{MPI_COMM_WORLD};
  const Ints table(10, 1);
  std::size_t failures = 0;
  for (std::size_t call = 0; call < 60; ++call) {
    RemoteRunner runner{client, failing(call, table, from, to), {.ranks = {1, 2}, .chunks = 3}};
    try {
      std::ranges::fill(to, 0);
      runner.run();
      EXPECT_EQ(to, Ints(to.size(), 1)) << call;
    } catch (const CudaError& error) {
      EXPECT_THAT(error.what(), HasSubstr("on rank "));
      ++failures;
    }
  }
  EXPECT_GT(failures, 40);
  RemoteRunner{client, triple(from, to), {.ranks = {3}}}.run();
  EXPECT_TRUE(is_tripled(from, to));
}

/// It launches on the per-thread default stream, and perhaps on its own as well.
Job straying(bool is_divided, std::span<const int> from, std::span<int> to) {
  Job job{to.size()};
  const auto in = job.in("from", from);
  const auto out = job.out("to", to);
  job.on_gpu([=](const Chunk& chunk) {
    if (is_divided) FakeCuda::get().launch(chunk.stream, [] {});
    FakeCuda::get().launch(cudaStreamPerThread,
                           [x = chunk[in], y = chunk[out], begin = chunk.begin, end = chunk.end] {
                             for (std::size_t i = begin; i < end; ++i) y[i] = 3 * x[i];
                           });
  });
  return job;
}

TEST_F(Ranks, ALaunchThatIgnoresItsStreamIsRightAndOneThatIsDividedIsRefused) {
  const RemoteKernel stray{"stray", straying};
  if (own_rank() > 0) {
    Server{MPI_COMM_WORLD}.serve({stray});
    return;
  }
  const Client client{MPI_COMM_WORLD};
  RemoteRunner runner{client, stray(false, from, to), {.ranks = {1}, .chunks = 9}};
  for (int again = 0; again < 2; ++again) {
    std::ranges::fill(to, -1);
    runner.run();
    EXPECT_TRUE(is_tripled(from, to));
  }
  EXPECT_THAT([&] { RemoteRunner(client, stray(true, from, to), {.ranks = {2}}).run(); },
              ThrowsMessage<InputError>(HasSubstr("chunk.stream")));
}

TEST_F(Ranks, AnIntercommunicatorIsRefusedUntilItIsMerged) {
  const bool serves = own_rank() > 0;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, serves ? 1 : 0, 0, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, serves ? 0 : 1, 0, &between);
  const auto work_on = [&](MPI_Comm ranks) {
    if (serves) return Server{ranks}.serve({triple});
    RemoteRunner{Client{ranks}, triple(from, to)}.run();
    EXPECT_TRUE(is_tripled(from, to));
  };
  EXPECT_THAT([&] { work_on(between); },
              ThrowsMessage<InputError>(HasSubstr("MPI_Intercomm_merge")));
  EXPECT_THAT([&] { work_on(merged); }, ThrowsMessage<InputError>(HasSubstr("MPI_COMM_NULL")));
  MPI_Intercomm_merge(between, serves ? 1 : 0, &merged);
  work_on(merged);
  for (MPI_Comm* each : {&merged, &between, &group}) MPI_Comm_free(each);
}

TEST_F(Ranks, ServersWithNoGpuOrThatNeverServeAreLeftOut) {
  if (own_rank() == 1) cuda.device_count = 0;
  if (own_rank() == 2) {
    const Server that_never_serves{MPI_COMM_WORLD};
    return;
  }
  run(1, {}, [&](const Client& client) {
    EXPECT_THAT(RemoteRunner(client, triple(from, to)).choice().ranks, ElementsAre(3));
    for (const int rank : {1, 2})
      EXPECT_THROW(RemoteRunner(client, triple(from, to), {.ranks = {rank}}).run(), NoDevice);
  });
}

TEST_F(Ranks, MistakesAreNamed) {
  run(1, {.on_cpu = true}, [&](const Client& client) {
    const auto expect_refused = [&](const RemoteCall& call, const RemoteOptions& options,
                                    const char* cause) {
      EXPECT_THAT([&] { RemoteRunner(client, call, options).run(); },
                  ThrowsMessage<InputError>(HasSubstr(cause)));
    };
    expect_refused(triple(from, to), {.ranks = {7}}, "rank 7 is no server");
    expect_refused(triple(from, to), {.ranks = {1, 1}}, "named twice");
    expect_refused(RemoteKernel{"other", tripling}(from, to), {}, "no kernel named 'other'");
    expect_refused(RemoteKernel{"blur", tripling}(from, to), {}, "takes other arguments");
    const DeviceInts on_device{from.size()};
    expect_refused(triple(from, on_device), {}, "to is in device memory");
    const auto from_a_global = +[](std::span<int> out) {
      static const Ints global(30'001);
      return tripling(global, out);
    };
    expect_refused(RemoteKernel{"global", from_a_global}(to), {}, "from is no argument");
  });
}

}  // namespace
}  // namespace overlap::test

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();

  // A client that is still there at MPI_Finalize lets its servers go.
  std::optional<overlap::Client> client;
  if (overlap::test::own_rank() == 0) {
    client.emplace(MPI_COMM_WORLD);
  } else {
    overlap::Server{MPI_COMM_WORLD}.serve({});
  }
  MPI_Finalize();
  return status;
}
