#pragma once

#include <optional>
#include <string>
#include <vector>

#include "overlap/kernels/suite.hpp"
#include "overlap/records/bench_file.hpp"

namespace overlap {

/// A kernel's times alone on one machine, from which to estimate it at other amounts of work.
class History {
 public:
  struct Run {
    double work;
    Seconds time;
    std::string size;
  };

  /// There must be at least one. Runs of the same work count as one, at their median.
  explicit History(const std::vector<Run>& runs);

  /// Linear in the work between measured sizes, and in proportion to it past the largest. Below the
  /// smallest it follows the line through the two smallest, since a launch costs the same.
  [[nodiscard]] Seconds time_at(double work) const;
  /// Where that estimate comes from: "interpolated from its runs at ...".
  [[nodiscard]] std::string basis_for(double work) const;
  /// Why the history is too thin to trust there, if it is.
  [[nodiscard]] std::optional<std::string> doubt_at(double work) const;

 private:
  std::vector<Run> runs_;  // by work
};

/// The size of a problem that is this suite kernel on generated data.
std::optional<Dimensions> suite_size(const SuiteKernel& kernel, const ProblemLabel& problem);

/// A suite kernel's history in one bench.
class KernelHistory {
 public:
  /// Throws `InputError` if the bench never ran the kernel at a size of its own.
  KernelHistory(const SuiteKernel& kernel, const BenchRecord& bench);

  [[nodiscard]] Seconds time_at(const Dimensions& size) const;
  /// Where that estimate comes from, in words.
  [[nodiscard]] std::string basis_for(const Dimensions& size) const;

 private:
  const SuiteKernel& kernel_;
  History history_;
};

}  // namespace overlap
