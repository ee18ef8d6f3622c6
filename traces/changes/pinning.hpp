#pragma once

#include <optional>

#include "model/profile.hpp"
#include "traces/changes/fix.hpp"
#include "traces/replay/window.hpp"

namespace overlap::traces {

/// The host buffers of a window that `pin` would pin.
struct Pinning {
  std::vector<std::optional<Edit>>
      copies;  // how each one's buffer is pinned, by its place in the trace
  std::size_t buffers = 0;
  Seconds cost{};
};

struct PinningRule {
  bool counts_cost = true;     // a buffer must save more than it costs to pin
  bool serves_others = false;  // other changes need the loops' buffers, whether they pay or not
};

/// `removed` marks the copies that `keep` takes. If no buffer pays, all are pinned, so that the
/// loss can be shown.
Pinning find_pinning(const Trace& trace, const Window& window, const model::Profile& profile,
                     PinningRule rule, const std::vector<bool>& removed);

}  // namespace overlap::traces
