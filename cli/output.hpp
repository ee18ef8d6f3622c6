#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "formats/json.hpp"
#include "overlap/plan/names.hpp"

namespace overlap::cli {

enum class Format : std::uint8_t { Table, Json, Csv };
inline constexpr Names<Format, 3> format_names{"format", {"table", "json", "csv"}};

using formats::Json;

inline void declare_format(Options& options, Format& format) {
  options.choice("--format", "How to print", format, format_names);
}

/// Spells out control characters, so that a name from someone else's file can neither steer the
/// terminal nor start a line. Tables, CSV and the console call it; a view does for its sentences.
std::string printable(std::string_view text);

/// Each item is on a line of its own, after a dash.
std::string bullets(const std::vector<std::string>& items);

/// Columns of text for people. A heading that starts with '>' aligns its column to the right.
class Table {
 public:
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> row);
  void add_gap() { rows_.emplace_back(); }
  [[nodiscard]] bool empty() const { return rows_.size() == 1; }
  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<std::vector<std::string>> rows_;
};

/// A command's result, in each form that it can be printed.
struct View {
  std::string text;
  Json data;
  /// The list of flat objects in `data` that CSV prints. If empty, `data` is the one row.
  std::string rows;
};

void print(std::ostream& out, const View& view, Format format);

std::string percent(double share);
std::string signed_percent(double share);

}  // namespace overlap::cli
