#pragma once

#include "traces/changes/change.hpp"
#include "traces/changes/editor.hpp"

// The changes, in the order that they are made. docs/advise.md says what each does.

namespace overlap::traces {

/// Removes the copies that are marked, by their places in the trace.
Effect keep(Editor& editor, const std::vector<bool>& marked);
Effect batch(Editor& editor);
/// Pins those that are marked.
Effect pin(Editor& editor, const std::vector<bool>& marked);
Effect reuse(Editor& editor);
Effect unsync(Editor& editor);
Effect overlap(Editor& editor);

/// The copies of a window that `keep` would remove.
struct Repeats {
  std::vector<bool> marked;
  bool has_round_trips = false;
};

/// Without `is_proven`, it is enough that a copy has the size and the address of an earlier one.
Repeats find_repeats(const Trace& trace, const Window& window, bool is_proven);

/// The host buffers of a window that `pin` would pin.
struct Pinning {
  std::vector<bool> marked;
  std::size_t buffers = 0;
  Seconds cost{};
};

struct PinningRule {
  bool counts_cost = true;  // a buffer must save more than it costs to pin
  bool serves_others =
      false;  // other changes need the loops' buffers pinned, whether they pay or not
};

/// `removed` marks the copies that `keep` has, if any. If no buffer pays, all are marked, so that
/// the loss can be shown.
Pinning find_pinning(const Trace& trace, const Window& window, const model::Profile& profile,
                     PinningRule rule, const std::vector<bool>& removed);

}  // namespace overlap::traces
