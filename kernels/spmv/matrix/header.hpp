#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "kernels/spmv/matrix/words.hpp"

namespace overlap::kernels::market {

/// The most rows, columns or entries. Kernels index with `int`, and step past the end by a tile.
constexpr std::size_t max_count = std::numeric_limits<std::int32_t>::max() - 65536;

/// Rows and columns cost memory even when empty, so a file must back them with entries.
constexpr std::size_t max_extent(std::size_t entries) { return 50'000'000 + (16 * entries); }

enum class Format { coordinate, array };
enum class Field { real, integer, pattern };
enum class Symmetry { general, symmetric, skew };

/// What the first line says.
struct Banner {
  Format format;
  Field field;
  Symmetry symmetry;
};

/// What the size line says. Until the entries have been read, it is only a claim.
struct Size {
  std::size_t rows;
  std::size_t columns;
  std::size_t listed;  // lines of entries that follow
};

/// These throw `InputError`.
Banner parse_banner(std::string_view line);
Size parse_size(Words words, const Banner& banner);

}  // namespace overlap::kernels::market
