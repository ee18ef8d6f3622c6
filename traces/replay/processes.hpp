#pragma once

#include "model/timeline.hpp"
#include "traces/replay/program.hpp"

// Recorded programs as processes that share one GPU.

namespace overlap::traces {

/// The program's outline, with the engine that each step must have its turn on.
model::Outline as_process(const Program& program, const model::Profile& profile);

/// Adds one of those to an outline, with threads and streams of its own.
void add_process(model::Outline& all, const model::Outline& process);

std::vector<Seconds> ends_of_processes(const model::Outline& all, const model::Timeline& timeline);

}  // namespace overlap::traces
