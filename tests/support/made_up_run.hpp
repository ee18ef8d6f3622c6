#pragma once

#include <gtest/gtest.h>

#include "formats/bench_file.hpp"
#include "formats/profile_file.hpp"
#include "support/ideal_bus.hpp"

namespace overlap::test {

/// On this bus the model gives explicit 20 ms, implicit 10 ms and four streams 12.5 ms.
class MadeUpRun : public testing::Test {
 protected:
  void measure(Strategy strategy, Seconds time, const std::string& fault = "") {
    bench.problems[0].cases.push_back(
        {{{time}, fault}, strategy, 4, outline_of(in_and_out(100_MB, 100_MB), {}, strategy, {4})});
  }

  formats::ProfileRecord profile{{}, ideal_bus(10_GBps, 10_GBps)};
  formats::BenchRecord bench{
      .problems = {{{"mine", "own", ""}, {100_MB, 100_MB}, Seconds{1e-6}, {}, {9_GBps, 10_GBps}}}};
};

}  // namespace overlap::test
