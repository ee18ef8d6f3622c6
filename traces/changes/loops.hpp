#pragma once

#include "traces/changes/fix.hpp"
#include "traces/changes/iterations.hpp"

namespace overlap::traces {

/// Iterations in a row that copy at the same lines, and of which none sends what another fetched.
/// The grades say how well the trace shows that a copy can move to another iteration.
struct Loop {
  std::vector<Iteration> iterations;
  /// For each of an iteration's inputs: that it can be made before the last result has come.
  std::vector<Grade> inputs;
  /// For each of its outputs: that the host can go on before it has come.
  std::vector<Grade> outputs;
  bool sees_results = true;  // the host waits for some within the loop

  /// The step in one place of each iteration, as in `column(&Iteration::inputs, 0)`.
  [[nodiscard]] std::vector<Index> column(std::vector<Index> Iteration::* copies,
                                          std::size_t place) const;
};

struct Loops {
  std::vector<Loop> loops;
  std::vector<Iteration> others;  // that have kernels, and are in none of them
  SiteTimes fed_back;             // the inputs that are, time and again, the last result
};

/// The program must be as it was recorded.
Loops find_loops(const Program& program);

}  // namespace overlap::traces
