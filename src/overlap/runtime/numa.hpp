#pragma once

#include <string>

namespace overlap {

/// Runs this thread, and those that it starts, on a node's cores and memory. A negative node is
/// unknown. Returns what was done, in words.
std::string bind_to_numa_node(int node);

}  // namespace overlap
