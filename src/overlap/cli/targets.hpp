#pragma once

#include <string>

#include "overlap/analysis/placement.hpp"

namespace overlap::cli {

/// Reads a target as it is typed: SOURCE[,BENCH...][,name=NAME][,link=RATE][,latency=TIME].
/// The source is a recording, a folder of results, or a profile.
Site load_target(const std::string& text, BenchDetail detail);

}  // namespace overlap::cli
