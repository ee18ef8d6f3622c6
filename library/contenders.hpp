#pragma once

#include <span>
#include <vector>

#include "library/chooser.hpp"
#include "model/ranking.hpp"

// Which plans get to take turns in a runner's first runs.

namespace overlap::library {

/// Whether plans can take turns on one set of buffers: a lone kernel on one device, with no state,
/// that fits whole, and with options that leave the plan open.
bool allows_trials(const Request& request);

/// For such a request, the plans that need no model: they copy in about as many chunks as would
/// be chosen by hand, and only a small job's may map. The likeliest is first.
std::vector<Chosen> plans_by_size(const Request& request);

/// The leader so far, the two that are predicted fastest, and the best of each other strategy.
std::vector<model::Prediction> contenders(std::span<const model::Prediction> ranked,
                                          const Choice* leader);

}  // namespace overlap::library
