#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "overlap/bench/harness.hpp"
#include "overlap/cli/command.hpp"
#include "overlap/cli/compound_selection.hpp"
#include "overlap/kernels/suite.hpp"

// What the commands that measure have in common.

namespace overlap::cli {

void declare_strategies(Options& options, std::vector<Strategy>& strategies,
                        std::vector<std::size_t>& chunk_counts);
void declare_budget(Options& options, Bytes& budget);
void declare_shares(Options& options, std::vector<double>& shares);
void declare_cases(Options& options, BenchOptions& bench);

/// Which of the suite's problems to run.
class ProblemSelection {
 public:
  void declare(Options& options);
  /// Reads the matrix file and checks every size, so that bad input is refused before measuring.
  [[nodiscard]] std::vector<BenchItem> items(Console& console) const;

 private:
  [[nodiscard]] std::vector<BenchItem> kernel_items(Console& console) const;
  std::vector<const SuiteKernel*> kernels_;
  std::vector<Preset> presets_;
  std::vector<Dimensions> sizes_;
  std::vector<std::string> matrices_;
  CompoundSelection compounds_;
};

/// Names each wrong result, and returns the exit status.
int report_faults(const BenchRecord& record, Console& console);
/// Reports all that went wrong in a bench, and returns the exit status.
int conclude(const BenchOutcome& outcome, Console& console);

}  // namespace overlap::cli
