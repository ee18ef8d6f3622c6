#pragma once

#include <string_view>
#include <tuple>

#include <gtest/gtest.h>

#include "kernels/suite.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::test {

/// For a fixture's `SetUp`: some kernels need one kind of GPU.
inline void skip_unless_it_runs(std::string_view kernel) {
  try {
    std::ignore = kernels::find_kernel(kernel).make({1, 1, 1}, {})->launcher();
  } catch (const NoDevice& other) {
    GTEST_SKIP() << other.what();
  }
}

}  // namespace overlap::test
