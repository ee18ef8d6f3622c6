#pragma once

#include "traces/changes/fix.hpp"
#include "traces/replay/window.hpp"

namespace overlap::traces {

/// A copy that `keep` can remove.
struct Repeat {
  Edit edit = Edit::SendOnce;
  Grade grade = Grade::RuledOut;
};

struct Repeats {
  std::vector<Repeat> copies;         // by their places in the trace
  std::map<Grade, Bytes> gpu_memory;  // that those of each grade hold
  std::vector<RuledOut> ruled_out;
};

/// Finds the copies of a window that send what the GPU has had before. A line is judged by all that
/// it does in the trace, since the author edits the line.
Repeats find_repeats(const Trace& trace, const Window& window);

}  // namespace overlap::traces
