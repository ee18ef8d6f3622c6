// The loops, the causes and the copies by line of small programs, on a GPU of round numbers.

#include <random>

#include <gmock/gmock.h>

#include "support/pretend_program.hpp"
#include "traces/advice/sections.hpp"
#include "traces/advice/words.hpp"
#include "traces/findings/wording.hpp"
#include "traces/names.hpp"

namespace overlap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using traces::Cause;

class Diagnosed : public testing::Test {
 protected:
  static constexpr std::uint64_t input = 1ULL << 32U;
  static constexpr std::uint64_t output = 1ULL << 33U;
  static constexpr auto in_python = R"("format":"overlap-trace","version":1,"python":true)";

  /// It takes 5 ms in, 1 in its two kernels, and next to nothing out.
  void add_step(double load_us = 0) {
    program.work(load_us);
    program.site = "in.cu:1";
    program.h2d({10_MB, false, input});
    program.site.clear();
    program.launch(500, 7, "first");
    program.launch(500, 7, "second");
    program.site = "out.cu:2";
    program.d2h({8_B, true, output});
    program.site.clear();
  }

  [[nodiscard]] traces::TraceAnswer advise_python() const {
    return traces::advise(test::read_text(program.text(in_python)), {test::PretendProgram::bus()});
  }

  /// Gives a cause's time in ms, which is 0 if it has no finding.
  static double ms_of(const traces::PartAnswer& part, Cause cause) {
    const auto found = std::ranges::find(part.findings, cause, &traces::Finding::cause);
    return found == part.findings.end() ? 0 : found->time.count() * 1e3;
  }

  test::PretendProgram program;
};

TEST_F(Diagnosed, ALoopIsFoundBehindALongStartAndASlowFirstIteration) {
  for (std::size_t array = 1; array <= 20; ++array) program.h2d({1000_B * array, false, output});
  program.work(20e6);
  program.h2d({10_MB, false, input});
  program.work(1e6);
  const double start = program.now();
  for (int step = 0; step < 30; ++step) add_step();
  const traces::TraceAnswer answer = program.advise();

  ASSERT_EQ(answer.loops.size(), 1);
  const traces::LoopAnswer& loop = answer.loops[0];
  EXPECT_EQ(loop.iterations(), 30);
  EXPECT_EQ(loop.site, "in.cu:1");
  EXPECT_NEAR(loop.start.count() * 1e6, start, 1);
  EXPECT_NEAR(loop.replayed.count() * 1e3, 180, 0.2);
  EXPECT_THAT(answer.advice, testing::IsEmpty());
  EXPECT_THAT(answer.findings.at(0).cure, HasSubstr("If that is not start-up"));
  EXPECT_EQ(loop.findings.at(0).cause, Cause::Pageable);

  const std::vector<traces::Section> sections = traces::sections_of(answer);
  ASSERT_EQ(sections.size(), 2);
  EXPECT_THAT(sections[0].heading, testing::StartsWith("The main loop takes 180 ms: 30 iter"));
  EXPECT_TRUE(sections[0].advice.front().changes.has(traces::Change::Pin));
  EXPECT_THAT(sections[1].verdict, HasSubstr("With the loop's best fix"));
}

TEST_F(Diagnosed, ALoopsLastIterationDoesNotReachAcrossAPause) {
  for (int step = 0; step < 5; ++step) add_step();
  program.site = "in.cu:1";
  program.h2d({10_MB, false, input});
  program.site.clear();
  program.work(10e6);
  program.launch(500, 7, "first");
  EXPECT_NEAR(program.advise().loops.at(0).replayed.count() * 1e3, 35, 0.1);
}

TEST_F(Diagnosed, EachFixThatIsShownHasAllOfItsOwnEdits) {
  for (std::uint64_t step = 0; step < 10; ++step) {
    program.h2d({10_MB, false, input + step * 10'000'000});
    program.launch(1000);
  }
  const std::vector<traces::Recipe> recipes = traces::recipes_of(program.advise());
  ASSERT_GE(recipes.size(), 2);
  EXPECT_EQ(recipes[0].title, "To pin 1 buffer, and overlap 10 iterations");
  EXPECT_EQ(recipes[1].title, "Or, to pin 1 buffer");
  EXPECT_EQ(recipes[1].edits.at(0).edit, traces::Edit::PinInputs);
  EXPECT_THAT(recipes[1].edits[0].code, testing::IsEmpty()) << "it is printed above";
}

TEST_F(Diagnosed, AnotherLoopsFixComesWithItsConditions) {
  for (int step = 0; step < 40; ++step) program.launch(10'000, 7, "solve");
  program.sync();
  program.site = "in.cu:1";
  for (std::uint64_t step = 0; step < 40; ++step) {
    program.h2d({10_MB, true, input + step * 10'000'000});
    program.launch(1000);
  }
  EXPECT_THAT(traces::sections_of(program.advise()).at(1).verdict,
              HasSubstr(", if no input depends"));
}

TEST_F(Diagnosed, ALoopKeepsItsLengthWhereTimesAreBelowZero) {
  for (int step = 0; step < 5; ++step) add_step();
  program.work(1e6);
  program.launch(1);
  traces::Trace trace = test::read_text(program.text());
  const auto shift = [](plan::Interval& event) {
    event = {event.start - Seconds{9}, event.end - Seconds{9}};
  };
  std::ranges::for_each(trace.calls, shift);
  std::ranges::for_each(trace.activities, shift);
  const traces::TraceAnswer answer = traces::advise(trace, {test::PretendProgram::bus()});
  EXPECT_NEAR(answer.loops.at(0).recorded.count() * 1e3, 30, 0.1);
}

TEST_F(Diagnosed, ALoopSaysHowManyIterationsRepayPinning) {
  for (int step = 0; step < 10; ++step) add_step();
  prediction::Gpu bus = test::PretendProgram::bus();
  bus.profile.registering = Rate{1e8};
  const traces::TraceAnswer answer = traces::advise(
      test::read_text(program.text()), {.profile = bus, .without = {traces::Change::Overlap}});
  // Pinning takes 100 ms, and saves 4 in each iteration.
  EXPECT_NEAR(answer.loops.at(0).advice.at(0).repaid_after.value_or(0), 25, 1);
  EXPECT_THAT(traces::sections_of(answer).back().verdict, HasSubstr("only a longer run"));
}

TEST_F(Diagnosed, AnIterationIsAStepAndNotOneOfItsLayers) {
  for (int step = 0; step < 8; ++step) {
    program.launch(100, 7, "embed");
    for (int layer = 0; layer < 12; ++layer) {
      for (const char* name : {"attend", "add", "project", "add"}) program.launch(100, 7, name);
    }
    program.launch(100, 7, "sample");
    program.sync();
  }
  const traces::TraceAnswer answer = program.advise();
  ASSERT_EQ(answer.loops.size(), 1);
  EXPECT_EQ(answer.loops[0].iterations(), 8);
}

TEST_F(Diagnosed, AnIterationIsNotEachTensorThatOneLineSends) {
  program.site = "offload.py:21";
  for (int step = 0; step < 4; ++step) {
    program.launch(1, 7, "embed");
    for (int tensor = 0; tensor < 30; ++tensor) {
      const bool is_large = tensor % 3 != 1;
      program.h2d({is_large ? 10_MB : 4_KiB, false, input});
      for (int kernel = 0; kernel < (is_large ? 3 : 4); ++kernel) program.launch(1, 7, "apply");
    }
  }
  EXPECT_EQ(program.advise().loops.at(0).iterations(), 4);
}

TEST_F(Diagnosed, TwoLoopsComeLongestFirstAndNothingToGainMustHoldForBoth) {
  for (int step = 0; step < 10; ++step) add_step();
  for (int step = 0; step < 40; ++step) program.launch(10'000, 7, "solve");
  program.sync();
  const traces::TraceAnswer answer = program.advise();
  ASSERT_EQ(answer.loops.size(), 2);
  EXPECT_EQ(answer.loops[0].iterations(), 40);
  EXPECT_EQ(answer.loops[1].iterations(), 10);
  EXPECT_THAT(
      traces::sections_of(answer)[0].verdict,
      testing::AllOf(HasSubstr("goes to the kernels"), testing::Not(HasSubstr("Nothing to gain"))));
}

TEST_F(Diagnosed, ALoaderThatStallsNowAndThenLeavesOneLoopAndIsNamedByItsRange) {
  for (int step = 0; step < 41; ++step) {
    const double start = program.now();
    program.work(step % 4 == 0 ? 200'000 : 100);
    program.scope("user_annotation", fmt::format("next batch#{}", step), start);
    add_step();
  }
  const traces::TraceAnswer answer = program.advise();
  ASSERT_EQ(answer.loops.size(), 1);
  EXPECT_EQ(answer.loops[0].iterations(), 41);
  EXPECT_THAT(
      answer.loops[0].findings.at(0).what,
      testing::AllOf(HasSubstr("2.00 s in the range 'next batch'"), HasSubstr("its next input")));
}

TEST_F(Diagnosed, WorkOnAFetchedArrayIsPlacedBetweenItsLines) {
  for (int step = 0; step < 10; ++step) {
    program.site = "a.cu:1";
    program.h2d({100_B, true, input});
    program.launch(100);
    program.site = "a.cu:9";
    program.d2h({1_MB, true, output});
    program.work(5000);
  }
  const traces::Finding host = program.advise().findings.at(0);
  EXPECT_THAT(host.what, HasSubstr("45.0 ms between a.cu:9 and a.cu:1 (9 times 5.00 ms), just "
                                   "after it has fetched a result"));
  EXPECT_THAT(host.sites, testing::UnorderedElementsAre("a.cu:1", "a.cu:9"));
}

TEST_F(Diagnosed, KernelsThatNobodyWaitsForAreNotTheLimit) {
  for (int kernel = 0; kernel < 200; ++kernel) {
    program.work(30);
    program.launch(25);
  }
  const traces::TraceAnswer answer = advise_python();
  EXPECT_NEAR(ms_of(answer, Cause::Calls), 6.2, 0.1);
  EXPECT_LT(ms_of(answer, Cause::Kernels), 0.1);
}

TEST_F(Diagnosed, AFlagThatIsTestedEachStepIsRoundTripsAndNotTheBus) {
  for (int step = 0; step < 100; ++step) {
    program.launch(2);
    program.site = "flag.cu:3";
    program.d2h({1_B, false, output});
    program.site.clear();
    program.work(4);
  }
  const traces::TraceAnswer answer = program.advise();
  const traces::Finding& first = answer.findings.at(0);
  EXPECT_EQ(first.cause, Cause::RoundTrips);
  EXPECT_THAT(first.what, HasSubstr("100 times"));
  EXPECT_THAT(first.cure, HasSubstr("Test less often"));
  EXPECT_EQ(ms_of(answer, Cause::Bus), 0);
  EXPECT_THAT(traces::sections_of(answer)[0].verdict, HasSubstr("goes to round trips"));
}

TEST_F(Diagnosed, ATrainOfSmallInputsIsNoPartOfTheRoundTripBeforeIt) {
  for (int step = 0; step < 20; ++step) {
    for (std::size_t column = 0; column < 40; ++column)
      program.h2d({1_KiB, false, input + column * 2000});
    program.launch(2);
    program.d2h({1_B, false, output});
  }
  const traces::TraceAnswer answer = program.advise();
  EXPECT_EQ(answer.findings.at(0).cause, Cause::Calls);
  EXPECT_LT(5 * ms_of(answer, Cause::RoundTrips), ms_of(answer, Cause::Calls));
}

TEST_F(Diagnosed, PinnedCopiesAreTheBusUnlessTheirStreamsTakeTurns) {
  const auto first_cause = [](int streams, bool waits) {
    test::PretendProgram chunks;
    for (int chunk = 0; chunk < 8; ++chunk) {
      const int stream = chunk % streams;
      chunks.h2d({10_MB, true, input + chunk * 10'000'000, -1, true, stream});
      chunks.launch(600, stream);
      if (waits) chunks.sync(stream);
    }
    chunks.device_sync();
    return chunks.advise().findings.at(0).cause;
  };
  EXPECT_EQ(first_cause(1, true), Cause::Bus);
  EXPECT_EQ(first_cause(2, false), Cause::Bus);
  EXPECT_EQ(first_cause(2, true), Cause::NoOverlap);
}

TEST_F(Diagnosed, PageFaultsAreToldFromCopyingAndMakeRegisteringDearer) {
  const auto with_faults = [&](traces::Index faults) {
    test::PretendProgram once;
    once.launch(1);
    once.d2h({40_MB, false, output});
    traces::Trace trace = test::read_text(once.text());
    traces::Activity& copy = trace.activities.back();
    copy.faults = faults;
    copy.faults_before = 1;
    copy.end = trace.calls.back().end += Seconds{0.030};
    prediction::Gpu bus = test::PretendProgram::bus();
    bus.profile.registering_untouched = 1_GBps;
    bus.profile.registering_huge_pages = 2_GBps;
    return traces::advise(trace, {bus});
  };
  const traces::TraceAnswer untouched = with_faults(9766);
  const traces::TraceAnswer touched = with_faults(0);
  // The copy takes 50 ms, and would take 8 at the profile's pageable rate.
  EXPECT_NEAR(ms_of(untouched, Cause::PageFaults), 42, 0.1);
  EXPECT_NEAR(ms_of(untouched, Cause::Pageable), 8, 0.1);
  EXPECT_EQ(ms_of(touched, Cause::PageFaults), 0);
  EXPECT_NEAR(touched.advice.at(0).once.count(), 0.016, 1e-4);
  EXPECT_NEAR(untouched.advice.at(0).once.count(), 0.040, 1e-4);
  EXPECT_THAT(traces::conditions_of(untouched.advice.at(0)),
              testing::Contains(HasSubstr("pins faster: pinning then takes 20.0 ms")));
}

TEST_F(Diagnosed, HostTimeInProportionToEachPinnedCopyIsStagingThatPinningEnds) {
  const auto answer = [&](bool is_in_proportion) {
    program = {};
    program.launch(1);
    for (std::size_t array = 0; array < 12; ++array) {
      const Bytes bytes = 4_MB * (1 + array % 4);
      program.work(is_in_proportion ? bytes.real() / 5e3 : 2000);
      program.h2d({bytes, true, input});
    }
    return advise_python();
  };
  EXPECT_NEAR(ms_of(answer(true), Cause::Staging), 24, 0.1);
  const traces::Advice pinned = answer(true).simulated.at(0);
  EXPECT_EQ(pinned.changes, traces::Changes{traces::Change::Pin});
  EXPECT_NEAR((pinned.predicted - pinned.once).count() * 1e3, 12, 0.1) << "the bus alone";
  EXPECT_EQ(ms_of(answer(false), Cause::Staging), 0);
}

TEST_F(Diagnosed, StagingSlowsThePythonThatFollowsItOnlyOnItsOwnThread) {
  const auto pinned_ms = [&](int launching_thread) {
    program = {};
    program.h2d({20_MB, true, input});
    program.work(1000);
    program.h2d({8_B, true, output});
    program.switch_to_thread(launching_thread, program.now());
    program.launch(1);
    traces::Trace trace = test::read_text(program.text(in_python));
    trace.activities.front().was_staged = true;
    const traces::Advice pinned =
        traces::advise(trace, {test::PretendProgram::bus()}).simulated.at(0);
    return (pinned.predicted - pinned.once).count() * 1e3;
  };
  EXPECT_NEAR(pinned_ms(1), 2 + 0.5, 0.02);
  EXPECT_NEAR(pinned_ms(2), 2 + 1, 0.02);
}

TEST_F(Diagnosed, ALineSavesOnlyTheTimeThatIsNotHidden) {
  for (int step = 0; step < 10; ++step) {
    program.launch(3000, 1);
    program.site = "hidden.cu:1";
    program.h2d({.bytes = 20_MB, .is_pinned = true, .contents = 5, .is_async = true, .stream = 2});
    program.device_sync();
    program.site = "bare.cu:2";
    program.d2h({.bytes = 10_MB, .is_pinned = true, .contents = 10 + step, .stream = 1});
    program.site.clear();
  }
  const std::vector<traces::CopyLine> lines = program.advise().copies;
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0].name, "hidden.cu:1");
  EXPECT_EQ(lines[0].count, 10);
  EXPECT_EQ(lines[0].bytes, 200_MB);
  EXPECT_EQ(lines[0].repeated, 180_MB);
  EXPECT_NEAR(lines[0].time.count() * 1e3, 20, 0.1);
  EXPECT_NEAR(lines[0].at_most_saved.count() * 1e3, 0, 0.1);
  EXPECT_EQ(lines[1].direction, traces::ActivityKind::D2H);
  EXPECT_EQ(lines[1].repeated, Bytes{});
  EXPECT_NEAR(lines[1].at_most_saved.count() * 1e3, 10, 0.1);
}

TEST_F(Diagnosed, APageableCopyThatReturnsBeforeItHasCrossedKeepsItsTime) {
  for (int step = 0; step < 10; ++step) {
    program.launch(5);
    program.h2d({1_MB, false, input});
  }
  // The driver fills its buffer for 400 us, and returns as that starts to cross.
  traces::Trace trace = test::read_text(program.text());
  for (traces::Activity& copy : trace.activities) {
    if (copy.crosses_bus()) trace.calls[copy.call].end = copy.start += Seconds{400e-6};
  }
  const traces::CopyLine line = traces::advise(trace, {test::PretendProgram::bus()}).copies.at(0);
  EXPECT_NEAR(line.time.count() * 1e3, 10 * 0.4, 0.1);
  EXPECT_LE(line.at_most_saved, line.time);
}

TEST_F(Diagnosed, EachChangeOfAFixNamesItsOwnLinesAndSizes) {
  for (int step = 0; step < 10; ++step) {
    program.site = "pool.cu:1";
    program.manage("cudaMalloc", 4096, 3_MB, 2000);
    add_step();
    program.site = "pool.cu:1";
    program.manage("cudaFree", 4096, {}, 2000);
  }
  const traces::TraceAnswer answer = traces::advise(
      test::read_text(program.text()),
      {.profile = test::PretendProgram::bus(), .without = {traces::Change::Overlap}});
  EXPECT_THAT(traces::places_of(answer.advice.at(0)),
              ElementsAre("pin at in.cu:1 (10.0 MB)", "reuse at pool.cu:1 (3.00 MB)"));
}

TEST_F(Diagnosed, TheFindingsOfAnyProgramShareOutItsTime) {
  std::mt19937 random{7};
  for (int trial = 0; trial < 8; ++trial) {
    program = {};
    program.launch(10);
    for (int event = 0; event < 40; ++event) {
      const test::PretendProgram::Copy copy{.bytes = Bytes{std::size_t{1} << (random() % 24)},
                                            .is_pinned = random() % 2 == 0,
                                            .is_async = random() % 2 == 0,
                                            .stream = static_cast<int>(random() % 3)};
      switch (random() % 5) {
        case 0: program.h2d(copy); break;
        case 1: program.d2h(copy); break;
        case 2: program.launch(static_cast<double>(random() % 2000), copy.stream); break;
        case 3: program.sync(copy.stream); break;
        default: program.work(static_cast<double>(random() % 500));
      }
    }
    const traces::TraceAnswer answer =
        traces::advise(test::read_text(program.text()),
                       {.profile = test::PretendProgram::bus(), .without = traces::Changes(~0ULL)});
    Seconds found{};
    for (const traces::Finding& finding : answer.findings) found += finding.time;
    EXPECT_LE(found / answer.replayed, 1 + 1e-9) << trial;
    EXPECT_GT(found / answer.replayed, 0.98) << trial;
    for (const traces::LoopAnswer& loop : answer.loops)
      EXPECT_LE(loop.start + loop.recorded, answer.recorded + Seconds{1e-9}) << trial;
  }
}

TEST(NamesOfSites, LoseOnlyAStepsNumberAndShowWhereTheyAreCut) {
  EXPECT_EQ(traces::unnumbered("ProfilerStep#12"), "ProfilerStep");
  EXPECT_EQ(traces::unnumbered("aten::copy_, op_id = 12"), "aten::copy_");
  EXPECT_EQ(traces::unnumbered("## forward ##"), "## forward ##");
  EXPECT_EQ(traces::shortened(std::string(70, 'a')), std::string(70, 'a'));
  EXPECT_EQ(traces::shortened(std::string(71, 'a')), std::string(67, 'a') + "...");
}

TEST(KernelName, IsWhatTheAuthorCalledIt) {
  EXPECT_EQ(traces::kernel_name("void at::native::(anonymous namespace)::softmax<float>(int)"),
            "softmax");
  EXPECT_EQ(traces::kernel_name("blur(float*, int)"), "blur");
  EXPECT_EQ(traces::kernel_name("Memset (Device)"), "Memset");
}

}  // namespace
}  // namespace overlap
