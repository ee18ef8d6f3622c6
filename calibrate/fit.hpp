#pragma once

#include <span>

#include "model/outline.hpp"
#include "model/profile.hpp"

namespace overlap::calibrate {

/// Least squares on relative errors, so that small transfers count as much as large ones.
model::LinearFit fit_line(std::span<const model::SweepPoint> sweep);

/// A small synthetic pipeline, and what it took.
struct TimedPipeline {
  model::Outline outline;
  Seconds enqueue{};
  Seconds total{};
  /// What each kind of call took on average, if that was timed. The rest are zero.
  model::Overheads calls;
};

/// The profile with those fixed costs under which the timeline model best explains the trials of
/// one kind of submission. The device's costs overlap each other, so none can be timed alone.
/// Trials on streams also give the constants of mapped launches, such as `lockstep_loss`.
model::Profile fit_overheads(model::Profile profile, std::span<const TimedPipeline> trials,
                             plan::Submission submission);

/// Margins for nine in ten later runs, from the trials' errors and how much the bus wanders.
model::Margins fit_trial_errors(const model::Profile& profile,
                                std::span<const TimedPipeline> trials);

}  // namespace overlap::calibrate
