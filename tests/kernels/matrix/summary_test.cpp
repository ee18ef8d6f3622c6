#include "kernels/spmv/matrix/summary.hpp"

#include <gmock/gmock.h>

namespace overlap {
namespace {

TEST(MatrixSummary, CountsAndAddsTheEntries) {
  EXPECT_THAT(kernels::summarize({3, 4, {0, 1, 1, 3}, {2, 0, 3}, {2, -3, 6}}),
              testing::FieldsAre(3, 4, 3, 2, 5, 7));
}

TEST(MatrixSummary, KeepsASmallEntryAmongLargeOnesThatCancel) {
  EXPECT_EQ(kernels::summarize({1, 3, {0, 3}, {0, 1, 2}, {1e100, 1, -1e100}}).sum, 1);
}

TEST(MatrixSummary, HasANormWhereTheSquaresLeaveADoublesRange) {
  EXPECT_DOUBLE_EQ(kernels::summarize({1, 2, {0, 2}, {0, 1}, {3e200, 4e200}}).norm, 5e200);
  EXPECT_DOUBLE_EQ(kernels::summarize({1, 2, {0, 2}, {0, 1}, {3e-200, 4e-200}}).norm, 5e-200);
}

}  // namespace
}  // namespace overlap
