#pragma once

#include "runtime/device.hpp"
#include "support/shell_test.hpp"

namespace overlap {

/// Skipped where there is no GPU.
class GpuShellTest : public ShellTest {
 protected:
  void SetUp() override {
    ShellTest::SetUp();
    try {
      runtime::count_devices();
    } catch (const NoDevice& absent) {
      GTEST_SKIP() << absent.what();
    }
  }
};

}  // namespace overlap
