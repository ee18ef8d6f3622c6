#include "kernels/spmv/matrix/matrix_market.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "kernels/spmv/matrix/archive.hpp"
#include "kernels/spmv/matrix/entries.hpp"
#include "kernels/spmv/matrix/header.hpp"
#include "kernels/spmv/matrix/line_reader.hpp"
#include "kernels/spmv/matrix/words.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::kernels::market {
namespace {

Banner read_banner(LineReader& lines) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  while (auto line = lines.next()) {
    if (line->starts_with(byte_order_mark)) line->remove_prefix(byte_order_mark.size());
    if (line->find_first_not_of(" \t\r") != std::string_view::npos) return parse_banner(*line);
  }
  throw InputError("the file is empty");
}

/// The next line that is neither blank nor a comment.
std::optional<Words> read_data(LineReader& lines) {
  while (const auto line = lines.next()) {
    if (const Words words{*line}; !words.done()) return words;
  }
  return std::nullopt;
}

std::int32_t parse_index(Words& words, std::string_view what, std::size_t extent) {
  const std::size_t index = words.count(what);
  if (index == 0) throw InputError(fmt::format("the {} is 0, but indices start at 1", what));
  if (index > extent) {
    throw InputError(fmt::format("the {} {} is out of range: the size line allows 1 to {}", what,
                                 index, extent));
  }
  return static_cast<std::int32_t>(index - 1);
}

/// The rest of an entry's line.
double parse_value(Words& words, Field field) {
  if (field == Field::pattern) {
    words.expect_done("indices of a pattern entry");
    return 1;
  }
  const double value = words.number("value");
  if (field == Field::integer && value != std::trunc(value)) {
    throw InputError(fmt::format("the value {} is not an integer, as the banner says", value));
  }
  words.expect_done("value");
  return value;
}

/// Hands the words of each entry's line to `parse`, and holds the file to its size line.
template <class Parse>
void for_each_entry(LineReader& lines, const Size& size, Parse parse) {
  for (std::size_t read = 0; read < size.listed; ++read) {
    std::optional<Words> words = read_data(lines);
    if (!words) {
      throw InputError(
          fmt::format("the file is truncated: it ends after {} of {} entries", read, size.listed));
    }
    parse(*words);
  }
  if (read_data(lines)) {
    throw InputError(fmt::format("more entries than the {} that the size line gives", size.listed));
  }
}

Entries read_coordinates(LineReader& lines, const Banner& banner, const Size& size) {
  Entries entries{size, banner.symmetry};
  std::size_t crossing = 0;
  for_each_entry(lines, size, [&](Words& words) {
    entries.add({parse_index(words, "row index", size.rows),
                 parse_index(words, "column index", size.columns),
                 parse_value(words, banner.field)});
    if (crossing == 0 && entries.straddle_diagonal()) crossing = lines.line();
  });
  // Summing such a pair would double a matrix that was written out in full.
  if (const auto entry = entries.find_mirrored_pair()) {
    throw InputError(fmt::format(
        "both ({0}, {1}) and ({1}, {0}) are listed, and both triangles from line {2} on; list one "
        "triangle, or make the banner's symmetry 'general'",
        entry->row + 1, entry->column + 1, crossing));
  }
  return entries;
}

/// An array runs down each column in turn; if it has a symmetry, through the lower triangle only.
Entries read_array(LineReader& lines, const Banner& banner, const Size& size) {
  const auto first_row = [&](std::int32_t column) {
    if (banner.symmetry == Symmetry::general) return 0;
    return banner.symmetry == Symmetry::skew ? column + 1 : column;
  };
  Entries entries{size, banner.symmetry};
  std::int32_t column = 0;
  std::int32_t row = first_row(column);
  for_each_entry(lines, size, [&](Words& words) {
    const double value = parse_value(words, banner.field);
    if (value != 0) entries.add({row, column, value});
    if (std::cmp_equal(++row, size.rows)) row = first_row(++column);
  });
  return entries;
}

CsrMatrix read_matrix(LineReader& lines) {
  const Banner banner = read_banner(lines);
  const std::optional<Words> size_line = read_data(lines);
  if (!size_line) throw InputError("the file is truncated: it ends before the size line");
  const Size size = parse_size(*size_line, banner);
  Entries entries = banner.format == Format::array ? read_array(lines, banner, size)
                                                   : read_coordinates(lines, banner, size);
  return std::move(entries).compress();
}

}  // namespace
}  // namespace overlap::kernels::market

namespace overlap::kernels {

CsrMatrix read_matrix_market(const std::filesystem::path& path) {
  market::LineReader lines{path};
  try {
    if (const auto command = market::unpack_command(path, lines.peek())) {
      throw InputError("this is an archive; unpack the .mtx file with: " + *command);
    }
    return market::read_matrix(lines);
  } catch (const formats::UnreadableFile&) {
    throw;
  } catch (const InputError& error) {
    const std::string line = lines.line() == 0 ? "" : fmt::format(", line {}", lines.line());
    throw InputError(fmt::format("{}{}: {}", path.string(), line, error.what()));
  }
}

}  // namespace overlap::kernels
