#pragma once

#include "model/outline.hpp"
#include "model/profile.hpp"

namespace overlap::model {

/// The closed formulas of van Werkhoven et al. (2014), in which the two directions are independent.
/// `kernel` is the time of the whole kernel alone. docs/model.md says which are reconstructions.
Seconds classic_time(const Profile& profile, const Outline& outline, Seconds kernel);

}  // namespace overlap::model
