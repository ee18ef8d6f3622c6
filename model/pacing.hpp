#pragma once

#include <span>

#include "model/profile.hpp"
#include "strategies/strategy.hpp"

namespace overlap::model {

/// The pace at which a kernel's stores keep step with the copies that feed it, but no faster than
/// where the two together carry most: just past that point the copies collapse.
/// Stores that press `weight` times as hard as aligned ones get there that much sooner.
strategies::Pacing choose_pacing(std::span<const PacedPoint> paced_stores, Volume volume,
                                 double weight = 1);
strategies::Pacing choose_pacing(const Profile& profile, const Workload& workload);

}  // namespace overlap::model
