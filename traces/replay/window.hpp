#pragma once

#include <string>
#include <vector>

#include "traces/trace.hpp"

namespace overlap::traces {

/// A stretch of a trace that is replayed as one.
struct Window : plan::Interval {
  /// When the host's part ends, if it goes on past its last call.
  std::optional<Seconds> host_end;
  bool is_cut = false;  // another window follows, and has what starts at its end

  [[nodiscard]] bool holds(Seconds time) const {
    return time >= start && (is_cut ? time < end : time <= end);
  }
};

/// From the call of the first activity until the host has seen the end of the last. So it leaves
/// out CUDA's start, and whatever else comes before or after.
Window span_of(const Trace& trace);

/// From the first start of a range of that name until its last end, or that of the work that was
/// enqueued by then. Throws `InputError` if there is none, or it holds no work.
Window range_of(const Trace& trace, const std::string& name);

/// The range if one is named, or else the span.
inline Window window_of(const Trace& trace, const std::optional<std::string>& range) {
  return range ? range_of(trace, *range) : span_of(trace);
}

/// The names of the longest ranges, longest first.
std::vector<std::string> range_names(const Trace& trace, std::size_t most);

/// Whether an activity belongs to a window: by its call if it has one.
bool is_enqueued_in(const Window& window, const Trace& trace, const Activity& activity);

/// Cuts a long window into some with about `events` each, so that memory does not grow with it.
std::vector<Window> cut(const Trace& trace, const Window& whole, std::size_t events);

}  // namespace overlap::traces
