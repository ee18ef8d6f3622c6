#pragma once

#include <optional>

#include "plan/plan.hpp"

namespace overlap::test {

/// What a plan's copies move, of one buffer or of all.
inline Volume copied(const plan::Plan& plan, std::optional<BufferId> only = {}) {
  Volume volume;
  for (const plan::Operation& operation : plan.operations) {
    const plan::Copy* copy = std::get_if<plan::Copy>(&operation.action);
    if (copy == nullptr || copy->buffer != only.value_or(copy->buffer)) continue;
    (copy->direction == plan::BusDirection::H2D ? volume.in : volume.out) += copy->region.size();
  }
  return volume;
}

}  // namespace overlap::test
