#pragma once

#include "traces/replay/program.hpp"

// The stages by which an excerpt gets its outline, in order.

namespace overlap::traces {

/// The clocks of host and GPU agree to about this.
constexpr Seconds clock_slack = std::chrono::microseconds{2};

/// The driver writes a pageable H2D copy of up to this into its command, and returns without
/// waiting for the stream.
constexpr Bytes largest_immediate_copy = 64_KiB;

/// When each step ran, made consistent: none starts before its call, or before the one ahead of it
/// on its stream has ended.
struct Schedule {
  std::vector<plan::Interval> ran;
  std::vector<Index> ahead;  // on its stream, or none
};

/// Sets the steps, and the call that enqueues each.
Schedule set_steps(Program& program, const Trace& trace, const model::Profile& profile);

/// Sets what each step waits for, and what each call awaits.
void set_dependencies(Program& program, const Trace& trace, const Schedule& schedule);

/// Sets each call's thread, and the call that it follows.
void set_threads(Program& program);

}  // namespace overlap::traces
