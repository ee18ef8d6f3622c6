#pragma once

#include <span>

#include "model/profile.hpp"

namespace overlap::model {

/// What the plain probes found when a profile was made or, if it is older, would have.
HostFigures host_figures(const Profile& profile);

/// Figure by figure; pinning is timed only once. There must be one at least.
HostFigures median(std::span<const HostFigures> samples);

/// The profile of the same GPU, on a host with these figures.
Profile refreshed(Profile profile, const HostFigures& now);

}  // namespace overlap::model
