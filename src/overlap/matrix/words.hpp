#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace overlap::market {

/// Takes a line apart at its blanks. A word is converted whole, or refused with an `InputError`
/// that calls it `what`.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) { skip_blanks(); }

  /// True when nothing is left but a comment.
  [[nodiscard]] bool done() const { return rest_.empty() || rest_.front() == '%'; }
  void expect_done(std::string_view after) const;

  std::string_view text(std::string_view what);
  std::size_t count(std::string_view what);
  /// A finite number as C or Fortran prints it.
  double number(std::string_view what);

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }
  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

/// Text from a file, made fit for a message: short, and with all but printable ASCII spelled out.
std::string excerpt(std::string_view text);

}  // namespace overlap::market
