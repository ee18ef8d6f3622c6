#include "runtime/run_plan.hpp"

#include <stdexcept>
#include <string>

#include <gmock/gmock.h>

#include "plan/sketch.hpp"
#include "strategies/strategy.hpp"

namespace overlap {
namespace {

/// Records every call, the clock's too, and fails at a chosen one. Each call takes a second.
struct FakeQueue {
  static inline std::vector<std::string> calls;
  std::size_t failing_call = 0;

  static auto now() {
    calls.emplace_back("clock");
    return Seconds{static_cast<double>(calls.size())};
  }
  void note(const std::string& what, std::size_t stream) const {
    calls.push_back(what + " on " + std::to_string(stream));
    if (calls.size() == failing_call) throw std::runtime_error("injected");
  }
  void wait(std::size_t stream, plan::OperationId id) const {
    note("wait " + std::to_string(id), stream);
  }
  void record(plan::OperationId id, std::size_t stream) const {
    note("record " + std::to_string(id), stream);
  }
  void submit(const plan::Operation& operation) const {
    note(std::holds_alternative<plan::Copy>(operation.action) ? "copy" : "launch",
         operation.stream);
  }
  void synchronize(std::size_t stream) const { note("sync", stream); }
  static void drain() { calls.emplace_back("drain"); }
};

runtime::RunTime run_hybrid(std::size_t failing_call) {
  const plan::Sketch sketch{{{"in", 1_MB, Direction::In}, {"out", 1_MB, Direction::Out}}};
  const plan::Plan plan = strategies::make_plan(Strategy::Hybrid, sketch, {.chunks = 2});
  FakeQueue::calls.clear();
  FakeQueue queue{failing_call};
  return runtime::run_plan<FakeQueue>(queue, plan, plan::Dependencies::of(plan.operations));
}

TEST(Sequence, TheClockRunsFromBeforeTheFirstEnqueueUntilEveryLastStreamHasFinished) {
  const runtime::RunTime time = run_hybrid(0);
  EXPECT_THAT(FakeQueue::calls,
              testing::ElementsAre("clock", "copy on 0", "record 0 on 0", "wait 0 on 2",
                                   "launch on 2", "copy on 0", "record 2 on 0", "wait 2 on 3",
                                   "launch on 3", "clock", "sync on 2", "sync on 3", "clock"));
  EXPECT_EQ(time.enqueue, Seconds{9});
  EXPECT_EQ(time.total, Seconds{12});
}

TEST(Sequence, AFailureAtAnyCallStopsThereAndDrains) {
  for (const std::size_t failing : {2, 3, 4, 5, 6, 7, 8, 9, 11, 12}) {
    EXPECT_THROW(run_hybrid(failing), std::runtime_error);
    EXPECT_EQ(FakeQueue::calls.size(), failing + 1);
    EXPECT_EQ(FakeQueue::calls.back(), "drain");
  }
}

TEST(Sequence, OnlyAShortRunIsTakenTwice) {
  for (const auto& [length, runs] : {std::pair{1e-4, 2}, std::pair{1e-2, 1}}) {
    int count = 0;
    const runtime::RunTime time = runtime::take_sample(
        [&, length = length] { return runtime::RunTime{{}, Seconds{length * ++count}}; });
    EXPECT_EQ(time.total, Seconds{length * runs});
  }
}

}  // namespace
}  // namespace overlap
