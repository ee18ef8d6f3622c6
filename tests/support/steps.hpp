#pragma once

#include "model/timeline.hpp"

namespace overlap::test {

inline double milliseconds(Seconds time) { return 1e3 * time.count(); }

inline double predict(const model::Profile& profile, const model::Outline& outline) {
  return milliseconds(model::simulate(profile, outline).total);
}

inline model::Step copy(model::StepKind kind, Bytes bytes, std::size_t stream) {
  return {{stream, {}}, kind, bytes};
}

inline model::Step launch(Seconds alone, std::size_t stream) {
  model::Step step{{stream, {}}};
  step.alone = alone;
  return step;
}

}  // namespace overlap::test
