#pragma once

#include <functional>
#include <vector>

#include "overlap/plan/units.hpp"

namespace overlap::harness {

using TakeSample = std::function<Seconds(std::size_t index)>;

/// Takes `repetitions` samples of each of `cases`, all in one shuffled order so that a drifting bus
/// favours none. Returns them by case.
using SampleCases = std::vector<std::vector<Seconds>>(std::size_t cases, int repetitions,
                                                      const TakeSample& take_sample);

SampleCases sample_shuffled;

}  // namespace overlap::harness
