#pragma once

#include <string>
#include <string_view>

namespace overlap::traces {

/// PyTorch's profiler writes its JSON by hand, so names may hold control characters, stray
/// backslashes or bytes that are not UTF-8, and a number may be `inf`, `nan` or `N/A`. This makes
/// JSON of that, a block at a time. It throws `InputError` for a string or a word of over 1 MB.
class JsonRepair {
 public:
  /// The result lasts until the next call. An empty block marks the end.
  std::string_view operator()(std::string_view block);

 private:
  /// These return the length of the token that `text` starts with, or 0 if that goes on past it.
  std::size_t add_string(std::string_view text);
  std::size_t add_word(std::string_view text, bool is_last);

  std::string unfinished_;
  std::string repaired_;
};

}  // namespace overlap::traces
