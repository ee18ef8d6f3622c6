#pragma once

#include <gtest/gtest.h>

#include "overlap/plan/errors.hpp"
#include "overlap/runtime/device.hpp"

namespace overlap::test {

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      machine = open_device(0);
    } catch (const NoDevice& absent) {
      GTEST_SKIP() << absent.what();
    }
  }

  Machine machine;
};

}  // namespace overlap::test
