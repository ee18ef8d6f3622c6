#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

namespace overlap::recorder {

/// Returns the text in UTF-8, whatever the program's locale.
inline std::string narrowed(std::wstring_view text) {
  std::u32string points{text.begin(), text.end()};
  // A path converts UTF-32, but throws for what is not Unicode.
  const auto is_invalid = [](char32_t point) {
    return point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff);
  };
  std::ranges::replace_if(points, is_invalid, U'\ufffd');
  return std::filesystem::path{points}.native();
}

}  // namespace overlap::recorder
