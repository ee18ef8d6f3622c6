#pragma once

#include <span>

#include "overlap/model/outline.hpp"
#include "overlap/model/profile.hpp"

namespace overlap {

/// Least squares on relative errors, so that small transfers count as much as large ones.
LinearFit fit_line(std::span<const SweepPoint> sweep);

/// A point of `Profile::misaligned_pressure`, from a copy in beside misaligned stores at a rising
/// pace. `alone` is their rate with no pace and no copy.
double fit_misaligned_pressure(const Profile& profile, std::span<const PacedPoint> misaligned,
                               Rate alone);

/// A small synthetic pipeline, and what it took.
struct Trial {
  Outline outline;
  Seconds enqueue{};
  Seconds total{};
  /// What each kind of call took on average, if that was timed. The rest are zero.
  Overheads calls;
};

/// The profile with those fixed costs under which the timeline model best explains the trials of
/// one kind of submission. The device's costs overlap each other, so none can be timed alone.
/// Trials on streams also give the constants of mapped launches, such as `convoy`.
Profile fit_overheads(Profile profile, std::span<const Trial> trials, Submission submission);

/// Margins for nine in ten later runs, from the trials' errors and how much the bus wanders.
Margins fit_margins(const Profile& profile, std::span<const Trial> trials);

}  // namespace overlap
