#include "runtime/executor.hpp"

#include "fake_cuda/fake_jobs.hpp"
#include "library/located.hpp"
#include "strategies/strategy.hpp"

namespace overlap::test {
namespace {

/// A job with all that an executor needs for it.
template <class Vector>
struct Tripler {
  Vector from = counting<Vector>(1000);
  Vector to = Vector(1000);
  Job job = tripling(from, to);
  plan::Forwarding problem{job, library::locate(job.arrays()).buffers};
  Launcher launcher = problem.launcher();
  runtime::DeviceBuffers memory{{problem.buffers(), job.arrays().addresses}};
  runtime::StreamPool streams;

  runtime::Executor executor(Strategy strategy, std::size_t chunks,
                             plan::Submission submission = plan::Submission::Streams) {
    return {{launcher, memory, streams},
            strategies::make_plan(strategy, problem, {.chunks = chunks}),
            submission};
  }
};

TEST(Executor, MakesThePlansCallsInOrderAndNoOthers) {
  FakeCuda cuda;
  Tripler<PinnedVector<int>> tripler;
  runtime::Executor executor = tripler.executor(Strategy::Streams, 2);
  cuda.calls.clear();
  executor.run();
  EXPECT_THAT(cuda.calls, testing::ElementsAre(
                              "H2D s0", "cudaEventRecord e0 s0", "cudaStreamWaitEvent e0 s1",
                              "launch s1", "cudaEventRecord e1 s1", "cudaStreamWaitEvent e1 s2",
                              "D2H s2", "H2D s0", "cudaEventRecord e2 s0",
                              "cudaStreamWaitEvent e2 s3", "launch s3", "cudaEventRecord e3 s3",
                              "cudaStreamWaitEvent e3 s2", "D2H s2", "cudaStreamSynchronize s2"));
}

template <class Vector>
void expect_right_in_any_order(Strategy strategy) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const FakeCuda cuda{seed};
    Tripler<Vector> tripler;
    tripler.executor(strategy, 2 + seed).run();
    EXPECT_TRUE(is_tripled(tripler.from, tripler.to))
        << strategy_names[strategy] << ", seed " << seed;
  }
}

TEST(Executor, IsRightInAnyOrderThatCudaAllows) {
  for (const Strategy strategy : strategy_names.values())
    expect_right_in_any_order<PinnedVector<int>>(strategy);
  expect_right_in_any_order<std::vector<int>>(Strategy::Streams);
}

template <class Vector, class Action>
void fail_at_each_call(const Action& action) {
  FakeCuda cuda;
  Tripler<Vector> tripler;
  runtime::Executor executor = tripler.executor(Strategy::Streams, 3);
  const std::size_t handles = cuda.live_handles();
  cuda.calls.clear();
  action(executor);
  const std::vector<std::string> sound = cuda.calls;
  ASSERT_GT(sound.size(), 20U);
  for (std::size_t call = 0; call < sound.size(); ++call) {
    if (sound[call] == "cudaEventDestroy") continue;  // a destructor ignores errors
    SCOPED_TRACE(sound[call]);
    cuda.calls.clear();
    cuda.failing_call = call;
    EXPECT_THROW(action(executor), CudaError);
    EXPECT_TRUE(cuda.idle());
    EXPECT_EQ(cuda.live_handles(), handles);
  }
  cuda.failing_call.reset();
  std::ranges::fill(tripler.to, 0);
  action(executor);
  EXPECT_TRUE(is_tripled(tripler.from, tripler.to)) << "it still works";
}

TEST(Executor, AFailureAtAnyCallThrowsAndLeavesNothingInFlight) {
  fail_at_each_call<PinnedVector<int>>(std::mem_fn(&runtime::Executor::run));
  fail_at_each_call<PinnedVector<int>>(std::mem_fn(&runtime::Executor::trace));
  fail_at_each_call<PinnedVector<int>>(std::mem_fn(&runtime::Executor::time_calls));
  fail_at_each_call<std::vector<int>>(std::mem_fn(&runtime::Executor::run));
}

TEST(Executor, AFailureWhileCapturingEndsTheCapture) {
  FakeCuda cuda;
  Tripler<PinnedVector<int>> tripler;
  tripler.executor(Strategy::Streams, 2);  // makes the streams
  const std::size_t handles = cuda.live_handles();
  for (std::size_t call = 0; std::ranges::count(cuda.calls, "cudaGraphInstantiate") == 0; ++call) {
    cuda.calls.clear();
    cuda.failing_call = call;
    EXPECT_THROW(tripler.executor(Strategy::Streams, 2, plan::Submission::Graph), CudaError);
    EXPECT_FALSE(cuda.capturing) << cuda.calls[call];
    EXPECT_EQ(cuda.live_handles(), handles);
  }
}

}  // namespace

}  // namespace overlap::test
