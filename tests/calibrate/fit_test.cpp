#include "calibrate/fit.hpp"

#include <random>

#include <gtest/gtest.h>

#include "model/timeline.hpp"
#include "support/ideal_bus.hpp"
#include "support/steps.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;

TEST(FitLine, RecoversKnownParametersFromNoisyData) {
  std::mt19937_64 random{1};
  std::normal_distribution noise{1.0, 0.01};
  for (const model::LinearFit truth :
       {model::LinearFit{7us, 43_GBps, 2500ns}, {20us, 3_GBps, 30us}, {2us, 450_GBps, 1us}}) {
    std::vector<model::SweepPoint> sweep;
    const auto measure = [&](Bytes size, std::size_t transfers) {
      const Seconds time =
          (truth.latency + size / truth.rate + truth.gap * (transfers - 1)) * noise(random);
      sweep.push_back({size, transfers, {time, time, time}});
    };
    for (Bytes size = 256_B; size <= 256_MiB; size = size * 4) measure(size, 1);
    for (const std::size_t transfers : {16, 64}) measure(16_MiB, transfers);

    const model::LinearFit fit = calibrate::fit_line(sweep);
    EXPECT_NEAR(fit.latency / truth.latency, 1, 0.02);
    EXPECT_NEAR(fit.rate / truth.rate, 1, 0.02);
    EXPECT_NEAR(fit.gap / truth.gap, 1, 0.12);
    EXPECT_NEAR(fit.error, 0.01, 0.006);
  }
}

TEST(FitOverheads, TakesTheMedianOfACallThatWasTimed) {
  const model::Outline steps =
      test::outline_of(test::in_and_out(1_MB, 1_MB), 10us, Strategy::Streams, {4});
  std::vector<calibrate::TimedPipeline> trials(4, {steps, 60us, 90us});
  trials[0].calls.enqueue_launch = 3us;
  trials[1].calls.enqueue_launch = 40us;
  trials[2].calls.enqueue_launch = 4us;
  trials[3].calls.enqueue_h2d = 2us;
  const model::Profile fitted = calibrate::fit_overheads(test::ideal_bus(40_GBps, 45_GBps), trials,
                                                         plan::Submission::Streams);
  EXPECT_NEAR(fitted.streams.enqueue_launch / fitted.streams.enqueue_h2d, 2, 1e-9);
  EXPECT_NEAR(model::simulate(fitted, steps).usage.host / 60us, 1, 0.01) << "the rest are fitted";
}

TEST(FitOverheads, ScalesTimedCallsToTheRunsThatWereNotTimedCallByCall) {
  model::Profile truth = test::ideal_bus(40_GBps, 45_GBps);
  truth.streams = {0us, 2us, 2us, 4us, 300ns};
  std::vector<calibrate::TimedPipeline> trials;
  for (const std::size_t chunks : {2, 8, 32}) {
    const model::Outline steps =
        test::outline_of(test::in_and_out(4_MB, 4_MB), 10us, Strategy::Streams, {chunks});
    const model::Timeline timeline = model::simulate(truth, steps);
    trials.push_back(
        {steps, timeline.usage.host, timeline.total, {0us, 2200ns, 2200ns, 4400ns, 330ns}});
  }
  const model::Profile fitted = calibrate::fit_overheads(truth, trials, plan::Submission::Streams);
  EXPECT_NEAR(fitted.streams.enqueue_launch / 4us, 1, 0.02);
  EXPECT_NEAR(fitted.streams.enqueue_h2d / 2us, 1, 0.02);
}

TEST(FitOverheads, ExplainsPipelinesThatItHasNotSeen) {
  model::Profile truth = test::ideal_bus(40_GBps, 45_GBps);
  truth.streams = {1us, 2us, 1800ns, 4us, 700ns, 1us,   3us, 1500ns,
                   2us, 2us, 500ns,  4us, 3us,   500ns, 2us, 5us};
  std::mt19937_64 random{2};
  std::normal_distribution noise{1.0, 0.01};
  const auto draw_outline = [&] {
    std::vector<plan::SketchedBuffer> buffers(1 + random() % 3,
                                              {"in", 1_KiB * (std::size_t{8} << random() % 10)});
    buffers.resize(buffers.size() + 1 + random() % 2,
                   {"out", 1_KiB * (std::size_t{8} << random() % 10), Direction::Out});
    return test::outline_of(plan::Sketch{buffers}, 1us * (random() % 60),
                            strategy_names.values()[random() % 4], {1 + random() % 8});
  };
  std::vector<calibrate::TimedPipeline> trials(70);
  for (calibrate::TimedPipeline& trial : trials) {
    trial.outline = draw_outline();
    const model::Timeline timeline = model::simulate(truth, trial.outline);
    trial.enqueue = timeline.usage.host * noise(random);
    trial.total = timeline.total * noise(random);
  }

  const model::Profile fitted = calibrate::fit_overheads(test::ideal_bus(40_GBps, 45_GBps), trials,
                                                         plan::Submission::Streams);
  EXPECT_NEAR(fitted.streams.setup_h2d / truth.streams.setup_h2d, 1, 0.15);
  EXPECT_NEAR(fitted.streams.enqueue_h2d / truth.streams.enqueue_h2d, 1, 0.15);
  for (int unseen = 0; unseen < 30; ++unseen) {
    const model::Outline steps = draw_outline();
    EXPECT_NEAR(model::simulate(fitted, steps).total / model::simulate(truth, steps).total, 1,
                0.03);
  }
  const model::Margins margins = calibrate::fit_trial_errors(fitted, trials);
  EXPECT_NEAR(margins.low, 0.987, 0.01);
  EXPECT_NEAR(margins.high, 1.013, 0.01);
}

}  // namespace
}  // namespace overlap
