#pragma once

#include <span>

#include "traces/changes/editor.hpp"

namespace overlap::traces {

/// One turn of a loop that sends, computes and fetches.
struct Iteration {
  std::span<const Index> calls;
  // Its steps.
  std::vector<Index> inputs;   // H2D copies before the first kernel
  std::vector<Index> body;     // from the first kernel to the last, with any copies between them
  std::vector<Index> outputs;  // D2H copies after the last kernel
};

/// Divides one thread's calls. Small copies in the midst of the work start no iteration.
std::vector<Iteration> iterations_of(const Editor& editor, std::span<const Index> calls);

}  // namespace overlap::traces
