#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "support/pretend_program.hpp"
#include "traces/advice/bus.hpp"
#include "traces/replay/window.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;
using test::PretendProgram;
using test::simulated_ms;
using testing::HasSubstr;
using traces::Change;

PretendProgram random_program(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  PretendProgram program;
  const int streams = 1 + below(3);
  const int threads = 1 + below(2);
  program.launch(10, 0);
  for (int call = 0; call < 120; ++call) {
    program.switch_to_thread(1 + below(threads), program.now() - (threads > 1 ? below(2) : 0));
    const int stream = below(streams);
    const PretendProgram::Copy copy{100'000_B * (1 + below(80)),
                                    below(2) == 0,
                                    (1 + random() % 4) << 32U,
                                    below(4),
                                    below(2) == 0,
                                    stream};
    switch (below(9)) {
      case 0: program.h2d(copy); break;
      case 1: program.d2h(copy); break;
      case 2: program.sync(stream); break;
      case 3: program.work(below(500)); break;
      case 4: program.wait_for_stream(stream, below(streams)); break;
      case 5:
        program.allocate(below(50));
        program.release(below(50));
        break;
      default: program.launch(1 + below(500), stream);
    }
  }
  return program;
}

TEST(Replay, OfAnyProgramTakesItsRecordedTimeAndNoChangeBeatsTheKernels) {
  for (unsigned seed = 0; seed < 25; ++seed) {
    std::mt19937 random{seed};
    const traces::TraceAnswer answer = random_program(random).advise();
    ASSERT_NEAR(answer.replayed / answer.recorded, 1, 0.01) << "seed " << seed;
    ASSERT_NEAR(std::reduce(answer.spent.begin(), answer.spent.end()) / answer.replayed, 1, 1e-9)
        << "seed " << seed;
    for (const traces::Advice& each : answer.simulated)
      ASSERT_GE(each.predicted, 0.999 * answer.longest_kernels.at(0).time)
          << "seed " << seed << ", " << each.changes;
    ASSERT_TRUE(std::ranges::is_sorted(answer.advice, {}, &traces::Advice::predicted));
  }
}

TEST(Replay, InfersAWaitThatTheTraceDoesNotName) {
  PretendProgram program;
  program.h2d({10_MB, true, 0, -1, true, 1});
  program.wait_for_stream(2, 1);
  program.launch(1000, 2);
  program.sync(2);
  const auto on = [&](Rate rate) {
    return traces::advise(test::read_text(program.text()), {.on = PretendProgram::bus(rate)})
               .replayed /
           1ms;
  };
  EXPECT_NEAR(on(1_GBps), 11, 0.02);
  EXPECT_NEAR(on(100_GBps), 1.1, 0.02);
}

TEST(Replay, KernelsThatMeetOnlyAtTheirEndsStillTakeTurns) {
  const auto pinned_ms = [](double shared) {
    // Each thread's pageable copy decides when its kernel of 10 ms starts.
    std::string events;
    for (int thread = 1; thread <= 2; ++thread) {
      const double copied = thread == 1 ? 5'000 : 15'000 - shared;
      const auto add = [&](const char* category, const char* name, int call, double start,
                           double end) {
        events += fmt::format(
            R"({{"ph":"X","cat":"{}","name":"{}","pid":1,"tid":{},"ts":{},"dur":{},"args":{{"correlation":{},"stream":{},"device":0,"bytes":1000000}}}},)",
            category, name, thread, start, end - start, 10 * thread + call, thread);
      };
      add("cuda_runtime", "cudaMemcpyAsync", 0, 0, copied);
      add("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 0, 1, copied - 1);
      add("cuda_runtime", "cudaLaunchKernel", 1, copied, copied + 1);
      add("kernel", "k", 1, copied + 2, copied + 10'002);
    }
    const traces::Trace trace = test::read_text(fmt::format("[{}{{}}]", events));
    return simulated_ms(traces::advise(trace, {PretendProgram::bus()}), {Change::Pin});
  };
  constexpr double to_pin_and_copy = 0.8 + 0.2;
  EXPECT_NEAR(pinned_ms(1'000), to_pin_and_copy + 19, 0.15);
  EXPECT_NEAR(pinned_ms(9'000), to_pin_and_copy + 10, 0.15);
}

TEST(Replay, AThreadThatTakesOverFollowsTheOther) {
  PretendProgram program;
  for (int step = 0; step < 5; ++step) {
    program.switch_to_thread(1, program.now());
    program.h2d({10_MB, false});
    program.switch_to_thread(2, program.now() + 100);
    program.launch(900);
    program.sync();
  }
  program.scope("user_annotation", "all", 0);
  EXPECT_NEAR(simulated_ms(program.advise("all"), {Change::Pin}), 5 * (1 + 0.1 + 0.9), 0.1);
}

TEST(Replay, TakesOutTheRecordersPausesAndItsCostForEachCall) {
  PretendProgram program;
  for (int step = 0; step < 100; ++step) {
    program.launch(1);
    const double start = program.now();
    program.work(50);
    program.scope("recorder", "recorder", start);
    program.work(9);
  }
  traces::Trace trace = test::read_text(program.text());
  const auto replayed = [&] {
    return traces::advise(trace, {PretendProgram::bus()}).replayed / 1us;
  };
  EXPECT_NEAR(replayed(), 99 * 10 + 2, 0.1);
  trace.calibration = {{}, {}, {.launch_call = 3us, .event_call = 3us}};
  EXPECT_NEAR(replayed(), 99 * 7 + 1, 0.1);
}

TEST(Replay, AGpuClockThatRunsEarlyAddsNoTime) {
  PretendProgram program;
  for (int step = 0; step < 20; ++step) {
    program.launch(100);
    program.sync();
  }
  traces::Trace trace = test::read_text(program.text());
  for (traces::Activity& kernel : trace.activities)
    static_cast<plan::Interval&>(kernel) = {kernel.start - 30us, kernel.end - 30us};
  const traces::TraceAnswer answer = traces::advise(trace, {PretendProgram::bus()});
  EXPECT_NEAR(answer.replayed / answer.recorded, 1, 0.002);
}

TEST(Replay, ALongTraceIsCutIntoPartsThatAddUp) {
  std::mt19937 random{1};
  const traces::Trace trace = test::read_text(random_program(random).text());
  const traces::Window span = traces::span_of(trace);
  const std::vector<traces::Window> parts = traces::cut(trace, span, 30);
  ASSERT_GT(parts.size(), 4);
  const model::Profile profile = PretendProgram::bus().profile;
  const traces::Excerpts excerpts{trace};
  Seconds total{};
  for (const traces::Window& part : parts)
    total += model::simulate(profile, traces::program_of(excerpts, part, profile).outline).total;
  EXPECT_NEAR(total / (span.end - span.start), 1, 0.01);
}

TEST(BusOfATrace, IsItsOwnCopiesOrElseItsGpusName) {
  const auto bus = [](bool is_pinned, const std::string& gpu) {
    PretendProgram program;
    program.h2d({10_MB, is_pinned});
    return traces::bus_of(
        test::read_text(program.text(R"("deviceProperties":[{"id":0,"name":")" + gpu + "\"}]")));
  };
  EXPECT_THAT(bus(true, "NVIDIA A100-SXM4-40GB").assumptions[0],
              HasSubstr("10.0 GB/s H2D and 10.0 GB/s D2H, as the trace's own"));
  EXPECT_THAT(bus(false, "NVIDIA A100-SXM4-40GB").assumptions[0],
              HasSubstr("24.8 GB/s H2D and 25.0 GB/s D2H, as published"));
  EXPECT_THAT(bus(false, "NVIDIA GeForce RTX 4090").assumptions[0], HasSubstr("23.6 GB/s H2D"));
  EXPECT_THAT(bus(false, "GeForce RTX 2080 Ti").assumptions[0],
              HasSubstr("PCIe 3 x16, which is a guess"));
  EXPECT_NEAR(bus(false, "unheard of").profile.alone(model::Path::PageableH2D) / 2_GBps, 1, 1e-6);
}

}  // namespace
}  // namespace overlap
