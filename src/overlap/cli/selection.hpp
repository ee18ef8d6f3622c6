#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "overlap/bench/harness.hpp"
#include "overlap/cli/command.hpp"
#include "overlap/kernels/suite.hpp"

// What the commands that measure have in common.

namespace overlap::cli {

void declare_strategies(Options& options, std::vector<Strategy>& strategies,
                        std::vector<std::size_t>& chunk_counts);
void declare_cases(Options& options, BenchOptions& bench);

/// Which of the suite's problems to run.
class ProblemSelection {
 public:
  void declare(Options& options);
  /// Reads the matrix file and checks every size, so that bad input is refused before measuring.
  [[nodiscard]] std::vector<BenchItem> items(Console& console) const;

 private:
  std::vector<const SuiteKernel*> kernels_;
  std::vector<Preset> presets_;
  std::vector<Dimensions> sizes_;
  std::vector<std::string> matrices_;
};

/// Reports all that went wrong in a bench, and returns the exit status.
int conclude(const BenchOutcome& outcome, Console& console);

}  // namespace overlap::cli
