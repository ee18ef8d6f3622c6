#pragma once

#include <span>

#include "traces/replay/program.hpp"

namespace overlap::traces {

/// The steps of one turn of a loop that sends, computes and fetches.
struct Iteration {
  std::vector<Index> inputs;   // H2D copies before the first kernel
  std::vector<Index> body;     // from the first kernel to the last, with any copies between them
  std::vector<Index> outputs;  // D2H copies after the last kernel

  /// These need a body.
  [[nodiscard]] Index first() const { return inputs.empty() ? body.front() : inputs.front(); }
  [[nodiscard]] Index last() const { return outputs.empty() ? body.back() : outputs.back(); }
};

/// Divides one thread's calls. Small copies in the midst of the work start no iteration.
std::vector<Iteration> iterations_of(const Program& program, std::span<const Index> calls);

}  // namespace overlap::traces
