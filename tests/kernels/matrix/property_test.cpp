#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <utility>

#include <gmock/gmock.h>

#include "kernels/matrix/scratch_file.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap {
namespace {

using Positions = std::map<std::pair<int, int>, double>;

/// A random coordinate file, and the matrix that it stands for.
struct Sample {
  std::string text;
  Positions matrix;
};

int pick(std::mt19937& random, int low, int high) {
  return std::uniform_int_distribution{low, high}(random);
}

Sample random_sample(std::mt19937& random) {
  constexpr std::array symmetries{std::pair{"general", 0}, std::pair{"symmetric", 1},
                                  std::pair{"skew-symmetric", -1}};
  constexpr std::array spellings{"{} {} {}\n", "\t{}\t{}\t{:+}\r\n", "{:5} {:5} {:.8E} \n\n"};
  const auto [symmetry, mirror] = symmetries[pick(random, 0, 2)];
  const int rows = pick(random, 2, 150);
  const int columns = mirror == 0 ? pick(random, 1, 20) : rows;
  const int count = pick(random, 1, 300);

  Sample sample{market_text(fmt::format("coordinate real {}", symmetry),
                            fmt::format("{} {} {}\n", rows, columns, count))};
  for (int i = 0; i < count; ++i) {
    int row = pick(random, 0, rows - 1);
    int column = pick(random, 0, columns - 1);
    // Both triangles are used, but each pair of positions keeps to one.
    if (mirror != 0 && (row < column) == ((row + column) % 2 == 0)) std::swap(row, column);
    // Eighths add exactly in any order.
    const double value = mirror < 0 && row == column ? 0 : pick(random, -999, 999) / 8.0;
    sample.text +=
        fmt::format(fmt::runtime(spellings[pick(random, 0, 2)]), row + 1, column + 1, value);
    sample.matrix[{row, column}] += value;
    if (mirror != 0 && row != column) sample.matrix[{column, row}] += mirror * value;
  }
  return sample;
}

/// Also checks what `CsrMatrix` promises.
Positions positions(const kernels::CsrMatrix& matrix) {
  EXPECT_EQ(matrix.offsets.size(), matrix.rows + 1);
  Positions found;
  for (int row = 0; std::cmp_less(row, matrix.rows); ++row) {
    int previous = -1;
    for (int i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
      const int column = matrix.indices[i];
      EXPECT_GT(column, std::exchange(previous, column));
      EXPECT_LT(column, static_cast<int>(matrix.columns));
      found[{row, column}] = matrix.values[i];
    }
  }
  EXPECT_EQ(found.size(), matrix.indices.size());
  EXPECT_EQ(found.size(), matrix.values.size());
  return found;
}

TEST(MatrixMarketProperty, AnyOrderAndSpellingGivesTheMatrixThatWasWritten) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random{seed};
    const auto [text, matrix] = random_sample(random);
    ASSERT_EQ(positions(read_bytes(seed % 4 == 0 ? gzipped(text) : text)), matrix) << text;
  }
}

TEST(MatrixMarketProperty, AFileCutBeforeItsLastEntryIsRefused) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random{seed};
    std::string text = random_sample(random).text;
    const std::size_t last_entry = text.rfind('\n', text.find_last_of("0123456789"));
    text.resize(pick(random, 0, static_cast<int>(last_entry)));
    EXPECT_THROW(read_bytes(text), InputError) << text;
  }
}

TEST(MatrixMarketProperty, AStrayLetterInAnyNumberIsRefusedAtItsLine) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random{seed};
    std::string text = random_sample(random).text;
    const int body = static_cast<int>(text.find('\n')) + 1;
    const auto stray = text.insert(text.begin() + pick(random, body, static_cast<int>(text.size())),
                                   static_cast<char>(pick(random, 'f', 'z')));
    const std::string line = fmt::format(", line {}:", std::count(text.begin(), stray, '\n') + 1);
    EXPECT_THAT([&] { read_bytes(text); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(line)))
        << text;
  }
}

}  // namespace
}  // namespace overlap
