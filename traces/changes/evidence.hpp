#pragma once

#include <algorithm>
#include <span>

#include "traces/trace.hpp"

// What a trace shows of the host's own work, which it does not record.

namespace overlap::traces {

/// Whether so much host time is too short to fill or to read a buffer. No core passes 20 GB/s.
inline bool is_too_short_to_touch(Seconds time, Bytes bytes, bool is_python) {
  const std::chrono::microseconds between_lines{is_python ? 200 : 5};
  return time < between_lines + bytes / 20_GBps;
}

/// Whether a framework first copied a pageable array into a pinned block of its own. CuPy then
/// records an event to learn when the block is free, and JAX has just enqueued a host function.
inline bool is_staged(const Activity& copy, std::span<const Call> calls, Framework framework) {
  constexpr Index nearby = 8;
  if (copy.kind != ActivityKind::H2D || copy.is_pageable || copy.call == none) return false;
  if (framework == Framework::CuPy)
    return copy.call + 1 < calls.size() && calls[copy.call + 1].kind == CallKind::EventRecord;
  const auto before = calls.first(copy.call).last(std::min(copy.call, nearby));
  return framework == Framework::Jax &&
         std::ranges::count(before, CallKind::HostFunction, &Call::kind) > 0;
}

}  // namespace overlap::traces
