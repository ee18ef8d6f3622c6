#pragma once

#include <cstdint>

#include "overlap/plan/names.hpp"

namespace overlap {

enum class Strategy : std::uint8_t {
  Explicit,  // copy all in, compute, copy all out
  Implicit,  // the kernel works on mapped host memory
  Streams,   // copy in, compute and copy out, in chunks that overlap
  Hybrid,    // copy in by chunks; the kernel writes to mapped memory
  Mixed,     // copy what is re-read or gathered, and map what is touched once
};

inline constexpr Names<Strategy, 5> strategy_names{
    "strategy", {"explicit", "implicit", "streams", "hybrid", "mixed"}};

}  // namespace overlap
