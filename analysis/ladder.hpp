#pragma once

#include "analysis/prediction.hpp"

namespace overlap::analysis {

/// Adds the ladder, the cost of pinning and the condition to an answer whose plans are ranked.
void add_ladder(Answer& answer, const model::Gpus& gpus, const WorkloadInput& input,
                const model::Question& question);

}  // namespace overlap::analysis
