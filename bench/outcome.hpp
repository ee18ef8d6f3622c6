#pragma once

#include <exception>
#include <string>
#include <vector>

#include "formats/bench_file.hpp"

namespace overlap::harness {

struct BenchOutcome {
  formats::BenchRecord record;
  std::vector<std::string> warnings;
  /// What ended the run early, if anything but an interruption did. The record keeps what was done.
  std::string failure;
  std::exception_ptr cause;
};

}  // namespace overlap::harness
