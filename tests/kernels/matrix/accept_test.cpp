#include <gmock/gmock.h>

#include "kernels/matrix/scratch_file.hpp"
#include "kernels/spmv/matrix/line_reader.hpp"
#include "kernels/spmv/matrix/summary.hpp"

namespace overlap {
namespace {

using testing::ElementsAre;
using Dense = std::vector<std::vector<double>>;

Dense dense(std::string_view text) {
  const kernels::CsrMatrix matrix = read_bytes(text);
  Dense rows(matrix.rows, std::vector<double>(matrix.columns));
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    for (int i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
      rows[row][matrix.indices[i]] = matrix.values[i];
    }
  }
  return rows;
}

Dense dense(std::string_view kind, std::string_view body) { return dense(market_text(kind, body)); }

TEST(MatrixMarket, ReadsTheSampleFilesToTheirExpectedValues) {
  const std::filesystem::path folder = MATRIX_INPUTS "/accept";
  std::ifstream table{folder / "expected.tsv"};
  std::string name;
  std::getline(table, name);
  int files = 0;
  for (kernels::MatrixSummary want; table >> name >> want.rows >> want.columns >> want.entries >>
                                    want.longest_row >> want.sum >> want.norm;
       ++files) {
    EXPECT_THAT(kernels::summarize(kernels::read_matrix_market(folder / name)),
                testing::FieldsAre(want.rows, want.columns, want.entries, want.longest_row,
                                   testing::DoubleNear(want.sum, 1e-9),
                                   testing::DoubleNear(want.norm, 1e-9)))
        << name;
  }
  EXPECT_EQ(files, 9);
}

TEST(MatrixMarket, ReadsAnArrayColumnByColumn) {
  EXPECT_EQ(dense("array real general", "2 3\n1\n2\n3\n4\n5\n6\n"), (Dense{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(dense("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n"),
            (Dense{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}));
  EXPECT_EQ(dense("array real skew-symmetric", "3 3\n1\n2\n3\n"),
            (Dense{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
}

TEST(MatrixMarket, KeepsListedZerosButNotThoseOfAnArray) {
  EXPECT_THAT(read_bytes(market_text("coordinate real general", "1 2 2\n1 1 0\n1 2 7\n")).values,
              ElementsAre(0, 7));
  EXPECT_THAT(read_bytes(market_text("array real general", "1 2\n0\n7\n")).values, ElementsAre(7));
}

TEST(MatrixMarket, MirrorsFromEitherTriangle) {
  EXPECT_EQ(dense("coordinate pattern symmetric", "2 2 2\n1 2\n2 2\n"), (Dense{{0, 1}, {1, 1}}));
  EXPECT_EQ(dense("coordinate real hermitian", "2 2 1\n2 1 3\n"), (Dense{{0, 3}, {3, 0}}));
  EXPECT_EQ(dense("coordinate integer skew-symmetric", "3 3 3\n1 2 4\n3 1 5\n2 2 0\n"),
            (Dense{{0, 4, -5}, {-4, 0, 0}, {5, 0, 0}}));
}

TEST(MatrixMarket, ReadsNumbersAsCAndFortranPrintThem) {
  EXPECT_EQ(dense("array double general", "1 6\n+1e+2\n-.5\n1.D-1\n+2.5d0\n007\n5e-324\n"),
            (Dense{{100, -0.5, 0.1, 2.5, 7, 5e-324}}));
  EXPECT_EQ(dense("coordinate integer general", "1 2 1\n+1 000000000000000000002 3.0\n"),
            (Dense{{0, 3}}));
}

TEST(MatrixMarket, LooksPastWhatEditorsAndScriptsAdd) {
  EXPECT_EQ(dense("\xef\xbb\xbf\r\n %MatrixMarket matrix coordinate real general \r\n"
                  "% caf\xc3\xa9\r\n1 2 2\r\n1 1 3 % first\r\n% between\r\n1 2 4\r\n\r\n% end"),
            (Dense{{3, 4}}));
}

TEST(MatrixMarket, ReadsMatricesWithNothingInThem) {
  EXPECT_THAT(read_bytes(market_text("coordinate real general", "2 5 0\n")).offsets,
              ElementsAre(0, 0, 0));
  EXPECT_THAT(read_bytes(market_text("array real general", "0 0\n")).offsets, ElementsAre(0));
}

TEST(MatrixMarket, ReadsOneHugeRowAcrossManyBuffers) {
  constexpr int length = 200'000;
  std::string text = market_text("coordinate real general", fmt::format("3 {0} {0}\n", length));
  for (int column = length; column > 0; --column) text += fmt::format("2 {0} {0}\n", column);
  ASSERT_GT(text.size(), 2 * kernels::market::LineReader::buffer_size);

  for (const std::string& bytes : {text, gzipped(text)}) {
    const kernels::CsrMatrix matrix = read_bytes(bytes);
    ASSERT_THAT(matrix.offsets, ElementsAre(0, 0, length, length));
    for (int i = 0; i < length; ++i) {
      ASSERT_EQ(matrix.indices[i], i);
      ASSERT_EQ(matrix.values[i], i + 1);
    }
  }
}

TEST(MatrixMarket, ReadsGzipStreamsJoinedEndToEnd) {
  EXPECT_EQ(dense(gzipped(market_text("array real general", "1 2\n1")) + gzipped("5\n6\n")),
            (Dense{{15, 6}}));
}

}  // namespace
}  // namespace overlap
