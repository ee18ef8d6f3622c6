#include "traces/changes/iterations.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace overlap::traces {
namespace {

/// A copy of less than this share of a loop's usual one is part of the work.
constexpr std::size_t bulk_ratio = 16;

enum class Stage : std::uint8_t { Input, Work, Output };

/// Calls whose stages never go back.
struct Pass {
  std::size_t first = 0;  // among the thread's calls
  Bytes in;
  Bytes out;
};

std::optional<Stage> stage_of(const Program& program, Index call) {
  if (program.steps_of[call].empty()) return std::nullopt;
  const std::optional<Index> copy = program.copy_of(call);
  if (!copy) return Stage::Work;
  return program.activities[*copy].kind == ActivityKind::H2D ? Stage::Input : Stage::Output;
}

std::vector<Pass> passes_of(const Program& program, std::span<const Index> calls) {
  std::vector<Pass> passes{{}};
  Stage reached = Stage::Input;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const std::optional<Stage> stage = stage_of(program, calls[i]);
    if (!stage) continue;
    if (*stage < std::exchange(reached, *stage)) passes.push_back({i});
    if (stage != Stage::Work)
      (stage == Stage::Input ? passes.back().in : passes.back().out) +=
          program.outline.steps[*program.copy_of(calls[i])].bytes;
  }
  return passes;
}

/// The third largest, since loading the weights and saving the result happen once.
Bytes usual(std::vector<Pass> passes, Bytes Pass::* bytes) {
  const auto third = passes.begin() + std::min<std::ptrdiff_t>(2, std::ssize(passes) - 1);
  std::ranges::nth_element(passes, third, std::greater{}, bytes);
  return (*third).*bytes;
}

Iteration iteration_of(const Program& program, std::span<const Index> calls) {
  Iteration iteration;
  for (const Index call : calls) {
    const std::optional<Stage> stage = stage_of(program, call);
    if (!stage) continue;
    if (stage != Stage::Output) {
      iteration.body.insert(iteration.body.end(), iteration.outputs.begin(),
                            iteration.outputs.end());
      iteration.outputs.clear();
    }
    std::vector<Index>& steps = stage == Stage::Output ? iteration.outputs
                                : stage == Stage::Input && iteration.body.empty() ? iteration.inputs
                                                                                  : iteration.body;
    steps.insert(steps.end(), program.steps_of[call].begin(), program.steps_of[call].end());
  }
  return iteration;
}

}  // namespace

std::vector<Iteration> iterations_of(const Program& program, std::span<const Index> calls) {
  const std::vector<Pass> passes = passes_of(program, calls);
  const Bytes in = usual(passes, &Pass::in);
  const Bytes out = usual(passes, &Pass::out);
  const bool goes_by_inputs = in && in * bulk_ratio >= out;
  std::vector<Iteration> iterations;
  std::size_t first = 0;
  for (std::size_t i = 1; i < passes.size(); ++i) {
    if (goes_by_inputs ? passes[i].in * bulk_ratio < in : passes[i - 1].out * bulk_ratio < out)
      continue;
    iterations.push_back(iteration_of(program, calls.subspan(first, passes[i].first - first)));
    first = passes[i].first;
  }
  iterations.push_back(iteration_of(program, calls.subspan(first)));
  return iterations;
}

}  // namespace overlap::traces
