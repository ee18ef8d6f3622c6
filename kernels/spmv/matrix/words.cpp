#include "kernels/spmv/matrix/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::kernels::market {
namespace {

/// `std::from_chars`, but taking a plus sign, and the whole word or nothing.
template <class T>
std::errc convert(std::string_view word, T& value) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return stop == word.data() + word.size() ? error : std::errc::invalid_argument;
}

std::string with_c_exponent(std::string_view fortran) {
  std::string word{fortran};
  std::ranges::replace_if(word, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  return word;
}

[[noreturn]] void refuse(std::string_view what, std::string_view word, std::string_view fault) {
  throw InputError(fmt::format("the {} {} {}", what, excerpt(word), fault));
}

}  // namespace

void Words::expect_done(std::string_view after) const {
  if (!done()) throw InputError(fmt::format("unexpected {} after the {}", excerpt(rest_), after));
}

std::string_view Words::text(std::string_view what) {
  if (rest_.empty()) throw InputError(fmt::format("the {} is missing", what));
  const std::string_view word{rest_.begin(), std::ranges::find_if(rest_, is_blank)};
  advance(word.size());
  return word;
}

std::size_t Words::unusual_count(std::string_view what) {
  const std::string_view word = text(what);
  std::size_t value = 0;
  const std::errc error = convert(word, value);
  if (error == std::errc{}) return value;
  if (error == std::errc::result_out_of_range) refuse(what, word, "is too large");
  if (word.starts_with('-')) refuse(what, word, "is negative");
  refuse(what, word, "must be digits alone, set off by spaces or tabs");
}

double Words::unusual_number(std::string_view what) {
  const std::string_view word = text(what);
  double value = 0;
  std::errc error = convert(word, value);
  if (error == std::errc::invalid_argument) error = convert(with_c_exponent(word), value);
  if (error == std::errc{} && std::isfinite(value)) return value;
  if (error == std::errc{}) refuse(what, word, "is not finite");
  if (error == std::errc::result_out_of_range) refuse(what, word, "is out of a double's range");
  if (word.find(',') != std::string_view::npos) {
    refuse(what, word, "has a comma; write a decimal point, and no thousands separator");
  }
  refuse(what, word, "is not a number");
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  if (text.ends_with('\r')) text.remove_suffix(1);
  std::string shown;
  for (const char letter : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(letter);
    shown += byte >= ' ' && byte <= '~' ? std::string{letter} : fmt::format("\\x{:02x}", byte);
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace overlap::kernels::market
