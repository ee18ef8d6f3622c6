#include <gmock/gmock.h>

#include "kernels/matrix/scratch_file.hpp"
#include "kernels/spmv/matrix/line_reader.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using namespace std::string_literals;

constexpr std::string_view real = "coordinate real general";

std::string refusal_of_file(const std::filesystem::path& path) {
  try {
    kernels::read_matrix_market(path);
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), HasSubstr(path.string()));
    return error.what();
  }
  return "accepted";
}

std::string refusal(std::string_view bytes) { return refusal_of_file(ScratchFile{bytes}.path()); }

std::string refusal(std::string_view kind, std::string_view body) {
  return refusal(market_text(kind, body));
}

testing::Matcher<std::string> at_line(int line, const std::string& cause) {
  return AllOf(HasSubstr(fmt::format(", line {}: ", line)), HasSubstr(cause));
}

TEST(MatrixMarketRefuses, TheSampleFiles) {
  const auto sample = [](const char* name) {
    return refusal_of_file(std::filesystem::path{MATRIX_INPUTS "/refuse"} / name);
  };
  EXPECT_THAT(sample("decimal-comma.mtx"), at_line(3, "'1,5' has a comma"));
  EXPECT_THAT(sample("download.tar.gz"), AllOf(HasSubstr("tar -xf '"), EndsWith(".tar.gz'")));
  EXPECT_THAT(sample("empty.mtx"), EndsWith("the file is empty"));
  EXPECT_THAT(sample("huge-header.mtx"), at_line(2, "900000000000 rows"));
  EXPECT_THAT(sample("index-too-large.mtx"), at_line(3, "column index 5 is out of range"));
  EXPECT_THAT(sample("index-zero.mtx"), at_line(3, "indices start at 1"));
  EXPECT_THAT(sample("truncated.mtx"), at_line(4, "after 2 of 4 entries"));
}

TEST(MatrixMarketRefuses, WhatIsNotAFile) {
  EXPECT_THAT(refusal_of_file(MATRIX_INPUTS "/absent.mtx"), EndsWith("No such file or directory"));
  EXPECT_THAT(refusal_of_file(MATRIX_INPUTS), EndsWith("Is a directory"));
}

TEST(MatrixMarketRefuses, AWrongBanner) {
  EXPECT_THAT(refusal("1 1 1\n1 1 1\n"), at_line(1, "starts with '1 1 1'"));
  EXPECT_THAT(refusal("\xff\xfe%\0%\0"s), at_line(1, R"('\xff\xfe%\x00%\x00')"));
  EXPECT_THAT(refusal("%%MatrixMarket vector array real general\n"), at_line(1, "'vector'"));
  EXPECT_THAT(refusal("coordinate complex Hermitian", ""), at_line(1, "'complex' is not supp"));
  EXPECT_THAT(refusal("coordinate real", ""), at_line(1, "symmetry is missing"));
  EXPECT_THAT(refusal("array pattern general", ""), at_line(1, "cannot be 'pattern'"));
  EXPECT_THAT(refusal("array real general\r% note\r1 1\r1\r", ""), at_line(1, "CR alone"));
}

TEST(MatrixMarketRefuses, AWrongSizeLine) {
  EXPECT_THAT(refusal(real, "% only a comment\n"), at_line(2, "before the size line"));
  EXPECT_THAT(refusal(real, "3 4\n"), at_line(2, "entry count is missing"));
  EXPECT_THAT(refusal(real, "3 -4 1\n"), at_line(2, "'-4' is negative"));
  EXPECT_THAT(refusal("array real general", "1 1 1\n"), at_line(2, "unexpected '1'"));
  EXPECT_THAT(refusal("coordinate real symmetric", "3 4 0\n"), at_line(2, "must be square"));
}

TEST(MatrixMarketRefuses, CountsThatTheFileDoesNotBack) {
  EXPECT_THAT(refusal(real, "2000000000 1 1\n1 1 1\n"), at_line(2, "50000016 rows or columns"));
  EXPECT_THAT(refusal(real, "1 2000000000 1\n1 1 1\n"), at_line(2, "50000016 rows or columns"));
  EXPECT_THAT(refusal(real, "2147418111 2147418111 2147418111\n1 1 1\n"), at_line(3, "truncated"));
  EXPECT_THAT(refusal(real, "1 1 2147418112\n"), at_line(2, "the limit is 2147418111"));
  EXPECT_THAT(refusal(real, "18446744073709551617 1 1\n"), at_line(2, "is too large"));
  EXPECT_THAT(refusal("array real general", "65536 65536\n"), at_line(2, "4294967296 entries"));
}

TEST(MatrixMarketRefuses, AWordThatIsOnlyPartlyANumber) {
  for (const auto* value : {"1.5x", "1.2.3", "1e", "0x10", "+-1", "++1", "+", ".", "1_000", "5%"}) {
    EXPECT_THAT(refusal(real, fmt::format("1 1 1\n1 1 {}\n", value)),
                at_line(3, fmt::format("'{}' is not a number", value)));
  }
  for (const auto* index : {"1.5", "1e0", "1x", "1,1,1"}) {
    EXPECT_THAT(refusal(real, fmt::format("1 1 1\n{} 1 1\n", index)),
                at_line(3, fmt::format("'{}' must be digits", index)));
  }
}

TEST(MatrixMarketRefuses, ValuesThatAreNotFinite) {
  EXPECT_THAT(refusal(real, "1 1 1\n1 1 NaN\n"), at_line(3, "not finite"));
  EXPECT_THAT(refusal(real, "1 1 1\n1 1 -inf\n"), at_line(3, "not finite"));
  EXPECT_THAT(refusal(real, "1 1 1\n1 1 1D999\n"), at_line(3, "out of a double's range"));
  EXPECT_THAT(refusal(real, "1 2 2\n1 2 1e308\n1 2 1e308\n"), HasSubstr("entries at (1, 2)"));
}

TEST(MatrixMarketRefuses, EntriesThatContradictTheHeader) {
  EXPECT_THAT(refusal(real, "1 1 1\n1 1\n"), at_line(3, "value is missing"));
  EXPECT_THAT(refusal(real, "1 1 1\n1 1 2 3\n"), at_line(3, "unexpected '3'"));
  EXPECT_THAT(refusal(real, "1 1 1\n1 1 2\n\n1 1 2\n"), at_line(5, "more entries than the 1"));
  EXPECT_THAT(refusal("coordinate pattern general", "1 1 1\n1 1 2\n"), at_line(3, "pattern"));
  EXPECT_THAT(refusal("array integer general", "1 1\n1.5\n"), at_line(3, "not an integer"));
  EXPECT_THAT(refusal("coordinate real skew-symmetric", "1 1 1\n1 1 2\n"), at_line(3, "diagonal"));
  EXPECT_THAT(refusal("coordinate real symmetric", "2 2 3\n2 1 5\n1 2 5\n2 2 1\n"),
              AllOf(HasSubstr("(2, 1)"), HasSubstr("(1, 2)"), HasSubstr("from line 4")));
}

TEST(MatrixMarketRefuses, ALineThatOutgrowsTheBuffer) {
  const std::string longest(kernels::market::LineReader::buffer_size - 1, '%');
  EXPECT_EQ(refusal(real, longest + "\n1 1 0\n"), "accepted");
  EXPECT_THAT(refusal(real, longest + "%\n1 1 0\n"), at_line(2, "longer than"));
}

TEST(MatrixMarketRefuses, AGzipStreamThatIsCutOrDamaged) {
  std::string bytes = gzipped(market_text(real, "1 1 1\n1 1 1\n"));
  EXPECT_THAT(refusal(bytes.substr(0, bytes.size() - 1)), HasSubstr("cut short"));
  ++bytes[bytes.size() - 8];  // the checksum
  EXPECT_THAT(refusal(bytes), HasSubstr("damaged"));
}

TEST(MatrixMarketRefuses, AnArchiveWithTheCommandThatUnpacksIt) {
  const auto archive = [](std::string_view bytes, std::string_view name) {
    return refusal_of_file(ScratchFile{bytes, name}.path());
  };
  EXPECT_THAT(archive("PK\x03\x04", "it's $a.zip"),
              AllOf(HasSubstr("with: unzip '"), EndsWith(R"(it'\''s $a.zip')")));
  EXPECT_THAT(archive("BZh9", "a.mtx.bz2"), HasSubstr("with: bunzip2 -k '"));
  EXPECT_THAT(archive("\xfd\x37zXZ", "a.mtx.xz"), HasSubstr("with: unxz -k '"));
  EXPECT_THAT(archive("\xfd\x37zXZ", "a.tar.xz"), HasSubstr("with: tar -xf '"));
  EXPECT_THAT(archive(std::string(257, 'a') + "ustar  \0"s, "a.mtx"), HasSubstr("with: tar -xf '"));
}

}  // namespace
}  // namespace overlap
