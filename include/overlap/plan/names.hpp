#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <string>
#include <string_view>

#include "overlap/plan/errors.hpp"

namespace overlap {

/// The names that users see for the values of an enumeration, in the order of its values.
template <class Enum, std::size_t Count>
struct Names {
  std::string_view noun;
  std::array<std::string_view, Count> names;

  constexpr std::string_view operator[](Enum value) const {
    return names[static_cast<std::size_t>(value)];
  }

  [[nodiscard]] constexpr std::array<Enum, Count> values() const {
    std::array<Enum, Count> all{};
    for (std::size_t i = 0; i < Count; ++i) all[i] = static_cast<Enum>(i);
    return all;
  }

  [[nodiscard]] std::string listed() const {
    std::string list;
    for (const std::string_view name : names) (list += list.empty() ? "" : ", ") += name;
    return list;
  }

  /// Ignores letter case. Throws `InputError`, listing the choices.
  [[nodiscard]] Enum parse(std::string_view text) const {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    for (const Enum value : values()) {
      if (std::ranges::equal((*this)[value], text, {}, lower, lower)) return value;
    }
    throw InputError("unknown " + std::string{noun} + " '" + std::string{text} +
                     "'; the choices are " + listed());
  }
};

}  // namespace overlap
