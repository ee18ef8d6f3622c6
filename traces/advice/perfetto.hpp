#pragma once

#include "traces/advice/advice.hpp"

namespace overlap::traces {

/// The answer's two timelines in the Trace Event Format, each as a process. `texts` are the
/// trace's.
std::string to_perfetto(const TraceAnswer& answer, const std::vector<std::string>& texts);

}  // namespace overlap::traces
