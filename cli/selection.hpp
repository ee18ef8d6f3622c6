#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "bench/options.hpp"
#include "bench/outcome.hpp"
#include "cli/command.hpp"
#include "cli/compound_selection.hpp"
#include "kernels/suite.hpp"

// What the commands that measure have in common.

namespace overlap::cli {

void declare_strategies(Options& options, std::vector<Strategy>& strategies,
                        std::vector<std::size_t>& chunk_counts);
void declare_budget(Options& options, Bytes& budget);
void declare_shares(Options& options, std::vector<double>& shares);
void declare_cases(Options& options, harness::BenchOptions& bench);

/// Which of the suite's problems to run.
class ProblemSelection {
 public:
  void declare(Options& options);
  /// Reads the matrix file and checks every size, so that bad input is refused before measuring.
  [[nodiscard]] std::vector<harness::BenchItem> items(Console& console) const;

  [[nodiscard]] const std::vector<std::string>& matrices() const { return matrices_; }

 private:
  [[nodiscard]] std::vector<harness::BenchItem> kernel_items(Console& console) const;
  std::vector<const kernels::SuiteKernel*> kernels_;
  std::vector<kernels::Preset> presets_;
  std::vector<kernels::Dimensions> sizes_;
  std::vector<std::string> matrices_;
  CompoundSelection compounds_;
};

/// Names each wrong result, and returns the exit status.
int report_faults(const formats::BenchRecord& record, Console& console);
/// Reports all that went wrong in a bench, and returns the exit status.
int conclude(const harness::BenchOutcome& outcome, Console& console);

}  // namespace overlap::cli
