#pragma once

#include <optional>

#include "overlap/plan/plan.hpp"

namespace overlap::test {

/// What a plan's copies move, of one buffer or of all.
inline Volume copied(const Plan& plan, std::optional<BufferId> only = {}) {
  Volume volume;
  for (const Operation& operation : plan.operations) {
    const Copy* copy = std::get_if<Copy>(&operation.action);
    if (copy == nullptr || copy->buffer != only.value_or(copy->buffer)) continue;
    (copy->way == Way::In ? volume.in : volume.out) += copy->region.size();
  }
  return volume;
}

}  // namespace overlap::test
