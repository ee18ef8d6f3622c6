#pragma once

#include <gtest/gtest.h>

#include "overlap/plan/errors.hpp"
#include "runtime/device.hpp"
#include "runtime/numa.hpp"

namespace overlap::test {

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      machine = runtime::open_device(0);
    } catch (const NoDevice& absent) {
      GTEST_SKIP() << absent.what();
    }
  }

  machine::Machine machine;
};

}  // namespace overlap::test
