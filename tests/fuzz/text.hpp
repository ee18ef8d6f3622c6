#pragma once

#include <cstdint>
#include <cstdlib>

#include "formats/files.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap {

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// Gives the bytes to `parse`, which may refuse them, and its result to `check`, which may not.
template <class Parse, class Check>
int fuzz_text(const std::uint8_t* data, std::size_t size, Parse parse, Check check) {
  bool parsed = false;
  try {
    const auto result = parse(formats::Document{"input", {data, data + size}});
    parsed = true;
    check(result);
  } catch (const InputError&) {
    require(!parsed);
  }
  return 0;
}

}  // namespace overlap
