#pragma once

#include <vector>

#include "traces/trace.hpp"

namespace overlap::traces {

/// The launches and copies, in order, of which the trace holds a call but no record from the GPU.
/// It leaves out those that a graph may have captured, since they do not run when they are called.
std::vector<Index> calls_with_no_record(const Trace& trace);

}  // namespace overlap::traces
