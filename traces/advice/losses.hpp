#pragma once

#include "traces/replay/window.hpp"

namespace overlap::traces {

struct WholePart {
  Window window;
  std::vector<std::string> warnings;
};

/// Says what a window's trace lacks, and gives the longest part of it that can be priced. Throws
/// `InputError` if there is none.
WholePart without_losses(const Trace& trace, const Window& window);

}  // namespace overlap::traces
