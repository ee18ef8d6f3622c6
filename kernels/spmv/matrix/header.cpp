#include "kernels/spmv/matrix/header.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <utility>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"

namespace overlap::kernels::market {
namespace {

bool spells(std::string_view word, std::string_view keyword) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(word, keyword, {}, lower, lower);
}

template <class T>
T choose(Words& words, std::string_view what,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  const std::string_view word = words.text(fmt::format("banner's {}", what));
  std::string known;
  for (const auto& [keyword, meaning] : choices) {
    if (spells(word, keyword)) return meaning;
    (known += known.empty() ? "" : ", ") += keyword;
  }
  throw InputError(
      fmt::format("the {} {} is not supported; the choices are {}", what, excerpt(word), known));
}

std::size_t within_limit(std::size_t count, std::string_view things) {
  if (count <= max_count) return count;
  throw InputError(fmt::format("{} {} are too many for 32-bit indices; the limit is {}", count,
                               things, max_count));
}

std::size_t values_in_array(std::size_t rows, std::size_t columns, Symmetry symmetry) {
  if (symmetry == Symmetry::general) return rows * columns;
  const std::size_t with_diagonal = rows * (rows + 1) / 2;
  return symmetry == Symmetry::skew ? with_diagonal - rows : with_diagonal;
}

}  // namespace

Banner parse_banner(std::string_view line) {
  Words words{line};
  const std::string_view mark = words.text("banner");
  // One percent sign is what printf leaves of the two.
  if (!spells(mark, "%%MatrixMarket") && !spells(mark, "%MatrixMarket")) {
    throw InputError(
        fmt::format("not Matrix Market text: it starts with {}, not with a banner such as "
                    "'%%MatrixMarket matrix coordinate real general'",
                    excerpt(line)));
  }
  if (line.find('\r') < line.find_last_not_of(" \t\r")) {
    throw InputError(R"(the lines end in CR alone; convert them with: tr '\r' '\n')");
  }
  choose<bool>(words, "object", {{"matrix", true}});
  const Banner banner{
      choose<Format>(words, "format",
                     {{"coordinate", Format::coordinate}, {"array", Format::array}}),
      choose<Field>(words, "field",
                    {{"real", Field::real},
                     {"double", Field::real},
                     {"integer", Field::integer},
                     {"unsigned-integer", Field::integer},
                     {"pattern", Field::pattern}}),
      choose<Symmetry>(words, "symmetry",
                       {{"general", Symmetry::general},
                        {"symmetric", Symmetry::symmetric},
                        {"skew-symmetric", Symmetry::skew},
                        {"hermitian", Symmetry::symmetric}})};
  words.expect_done("banner's symmetry");
  if (banner.format == Format::array && banner.field == Field::pattern) {
    throw InputError("an array lists values, so its field cannot be 'pattern'");
  }
  return banner;
}

Size parse_size(Words words, const Banner& banner) {
  const std::size_t rows = within_limit(words.count("row count"), "rows");
  const std::size_t columns = within_limit(words.count("column count"), "columns");
  if (banner.symmetry != Symmetry::general && rows != columns) {
    throw InputError(fmt::format("a symmetric or skew-symmetric matrix must be square, not {} x {}",
                                 rows, columns));
  }
  const bool array = banner.format == Format::array;
  const std::size_t listed = within_limit(
      array ? values_in_array(rows, columns, banner.symmetry) : words.count("entry count"),
      "entries");
  words.expect_done(array ? "column count of an array" : "entry count");
  if (std::max(rows, columns) > max_extent(listed)) {
    throw InputError(fmt::format(
        "{} x {} is too large for an entry count of {}; the limit is then {} rows or columns", rows,
        columns, listed, max_extent(listed)));
  }
  return {rows, columns, listed};
}

}  // namespace overlap::kernels::market
