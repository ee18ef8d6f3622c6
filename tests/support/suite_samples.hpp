#pragma once

#include <random>
#include <string>
#include <string_view>

#include "kernels/suite.hpp"

namespace overlap::test {

/// A small size, with nothing round about it, that fits the kernel's form.
inline kernels::Dimensions draw_size(const kernels::SuiteKernel& kernel, std::mt19937_64& random,
                                     std::size_t scale = 1) {
  const auto between = [&](std::size_t low, std::size_t high) {
    return low + random() % (high - low + 1);
  };
  if (kernel.name == "convolution") {
    return {between(1, 90 * scale), between(1, 60 * scale), 2 * between(0, 21) + 1,
            2 * between(0, 21) + 1};
  }
  if (kernel.name.starts_with("matmul"))
    return {between(1, 70 * scale), between(1, 300 * scale), between(1, 40 * scale)};
  if (kernel.name.starts_with("spmv"))
    return {between(1, 400 * scale), between(100, 9000), between(1, 60)};
  return {between(1, 30 * scale), between(1, 20 * scale), between(1, 13)};
}

/// GoogleTest allows no hyphen in a name.
inline std::string test_name(std::string_view name) {
  std::string plain{name};
  std::ranges::replace(plain, '-', '_');
  return plain;
}

inline std::vector<std::string_view> kernel_names() {
  std::vector<std::string_view> names;
  for (const kernels::SuiteKernel& kernel : kernels::suite()) names.push_back(kernel.name);
  return names;
}

}  // namespace overlap::test
