#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

namespace overlap::kernels::market {

/// Takes a line apart at its blanks. A word is converted whole, or refused with an `InputError`
/// that calls it `what`. The usual spellings are converted inline, in one pass over their bytes.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) { advance(0); }

  /// True when nothing is left but a comment.
  [[nodiscard]] bool done() const { return rest_.empty() || rest_.front() == '%'; }
  void expect_done(std::string_view after) const;

  std::string_view text(std::string_view what);

  std::size_t count(std::string_view what) {
    std::size_t value = 0;
    std::size_t length = 0;
    for (const char letter : rest_.substr(0, std::numeric_limits<std::size_t>::digits10)) {
      if (letter < '0' || letter > '9') break;
      value = (value * 10) + (letter - '0');
      ++length;
    }
    return take(length) ? value : unusual_count(what);
  }

  /// A finite number as C or Fortran prints it.
  double number(std::string_view what) {
    double value = 0;
    const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    const bool usual = error == std::errc{} && std::isfinite(value) && take(stop - rest_.data());
    return usual ? value : unusual_number(what);
  }

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

  /// Moves past `length` bytes and the blanks after them.
  void advance(std::size_t length) {
    while (length < rest_.size() && is_blank(rest_[length])) ++length;
    rest_.remove_prefix(length);
  }

  /// Moves past the next word only if it has this length.
  bool take(std::size_t length) {
    if (length == 0 || (length < rest_.size() && !is_blank(rest_[length]))) return false;
    advance(length);
    return true;
  }

  std::size_t unusual_count(std::string_view what);
  double unusual_number(std::string_view what);

  std::string_view rest_;
};

/// Text from a file, made fit for a message: short, and with all but printable ASCII spelled out.
std::string excerpt(std::string_view text);

}  // namespace overlap::kernels::market
