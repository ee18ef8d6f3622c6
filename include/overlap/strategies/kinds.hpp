#pragma once

#include <cstdint>

#include "overlap/plan/names.hpp"

namespace overlap {

enum class Strategy : std::uint8_t {
  Explicit,  // one H2D copy, the kernel, and one D2H copy
  Implicit,  // the kernel works on mapped (zero-copy) host memory
  Streams,   // H2D, kernel and D2H, in chunks that overlap
  Hybrid,    // H2D in chunks; the kernel writes to mapped memory
  Mixed,     // copy what is re-read or gathered, and map what is touched once
};

inline constexpr Names<Strategy, 5> strategy_names{
    "strategy", {"explicit", "implicit", "streams", "hybrid", "mixed"}};

}  // namespace overlap
