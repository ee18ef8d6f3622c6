#pragma once

#include <cstdint>

#include "overlap/plan/region.hpp"

namespace overlap::plan {

/// As numbers, since pointers into different arrays have no order.
inline Range addresses_of(const void* start, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  return {first, first + bytes};
}

}  // namespace overlap::plan
