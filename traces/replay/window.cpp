#include "traces/replay/window.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "overlap/plan/errors.hpp"

namespace overlap::traces {
namespace {

Seconds enqueued_at(const Trace& trace, const Activity& activity) {
  return activity.call == none ? activity.start : trace.calls[activity.call].start;
}

}  // namespace

Window span_of(const Trace& trace) {
  Window span{trace.activities.front()};
  for (const Activity& activity : trace.activities) {
    span.start = std::min(span.start, enqueued_at(trace, activity));
    span.end = std::max({span.end, activity.end, enqueued_at(trace, activity)});
  }
  const Seconds work_end = span.end;
  for (const Call& call : trace.calls) {
    if (call.start >= span.start && call.start <= work_end) span.end = std::max(span.end, call.end);
  }
  return span;
}

Window range_of(const Trace& trace, const std::string& name) {
  std::optional<Window> window;
  for (const Scope& range : trace.ranges) {
    if (trace.texts[range.name] != name) continue;
    if (!window) window = Window{range};
    window->host_end = window->end = std::max(window->end, range.end);
  }
  if (!window) {
    const std::vector<std::string> names = range_names(trace, 10);
    throw InputError(
        fmt::format("it has no range named '{}'. {}", name,
                    names.empty() ? "It has no ranges at all"
                                  : fmt::format("Its longest are '{}'", fmt::join(names, "', '"))));
  }
  std::optional<Seconds> work_end;
  for (const Activity& activity : trace.activities) {
    if (is_enqueued_in(*window, trace, activity))
      work_end = std::max(work_end.value_or(window->end), activity.end);
  }
  if (!work_end)
    throw InputError(fmt::format("no kernel or copy is enqueued within the range '{}'", name));
  window->end = *work_end;
  return *window;
}

std::vector<std::string> range_names(const Trace& trace, std::size_t most) {
  std::map<Index, Seconds> lengths;
  for (const Scope& range : trace.ranges) lengths[range.name] += range.end - range.start;
  std::vector<std::pair<Index, Seconds>> longest{lengths.begin(), lengths.end()};
  std::ranges::stable_sort(longest, std::greater{}, [](const auto& each) { return each.second; });
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(most, longest.size()); ++i)
    names.push_back(trace.texts[longest[i].first]);
  return names;
}

bool is_enqueued_in(const Window& window, const Trace& trace, const Activity& activity) {
  const Seconds time = enqueued_at(trace, activity);
  return window.holds(time) && time <= window.host_end.value_or(window.end);
}

std::vector<Window> cut(const Trace& trace, const Window& whole, std::size_t events) {
  auto call = std::ranges::lower_bound(trace.calls, whole.start, {}, &Call::start);
  auto activity = std::ranges::lower_bound(trace.activities, whole.start, {}, &Activity::start);
  const auto calls_end = std::ranges::lower_bound(trace.calls, whole.end, {}, &Call::start);
  const auto activities_end =
      std::ranges::lower_bound(trace.activities, whole.end, {}, &Activity::start);

  std::vector<Window> windows{whole};
  std::size_t taken = 0;
  for (std::size_t left = (calls_end - call) + (activities_end - activity); left > events; --left) {
    const bool is_call =
        activity == activities_end || (call != calls_end && call->start < activity->start);
    const Seconds time = is_call ? (call++)->start : (activity++)->start;
    if (++taken < events || time <= windows.back().start) continue;
    windows.back() = {{windows.back().start, time}, time, true};
    windows.push_back({{time, whole.end}, whole.host_end});
    taken = 0;
  }
  return windows;
}

}  // namespace overlap::traces
