#pragma once

#include <string>
#include <vector>

#include "overlap/kernels/suite.hpp"
#include "overlap/records/bench_file.hpp"

namespace overlap {

/// A suite kernel's times alone on one machine, from which to estimate it at other sizes.
class KernelHistory {
 public:
  /// Throws `InputError` if the bench never ran the kernel at a size of its own.
  KernelHistory(const SuiteKernel& kernel, const BenchRecord& bench);

  /// Linear in the kernel's work between measured sizes, and in proportion to it past the largest.
  /// Below the smallest it follows the line through the two smallest, since a launch costs the
  /// same.
  [[nodiscard]] Seconds time_at(const Dimensions& size) const;
  /// Where that estimate comes from, in words.
  [[nodiscard]] std::string basis_for(const Dimensions& size) const;

 private:
  struct Point {
    double work;
    Seconds time;
    std::string size;
  };

  const SuiteKernel& kernel_;
  std::vector<Point> points_;  // by work
};

}  // namespace overlap
