#pragma once

#include "overlap/runtime/executor.hpp"

namespace overlap {

/// Times a plan's launches with every buffer on the device, whatever the plan maps: each keeps its
/// shape and its pace, and nothing crosses the bus. The inputs must be on the device already.
/// The cost of an empty launch is taken off, since the profile holds that.
/// There is a stage for each of the plan's devices.
PlanTimes time_launches(std::span<const Stage> stages, const Plan& plan);

inline PlanTimes time_launches(Stage stage, const Plan& plan) {
  return time_launches({&stage, 1}, plan);
}

}  // namespace overlap
