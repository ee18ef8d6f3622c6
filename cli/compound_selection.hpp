#pragma once

#include <vector>

#include "bench/suite/items.hpp"
#include "cli/command.hpp"
#include "kernels/sequences/sequences.hpp"

namespace overlap::cli {

/// Which sequences and mixes of jobs to run.
class CompoundSelection {
 public:
  void declare(Options& options);
  [[nodiscard]] bool empty() const { return sequences_.empty() && mixes_.empty(); }
  /// Appends them, each after those of its parts that `items` lacks.
  void add_to(std::vector<harness::BenchItem>& items, const std::vector<kernels::Preset>& presets,
              const std::vector<kernels::Dimensions>& sizes) const;

 private:
  struct Mix {
    std::string name;
    std::vector<kernels::KernelRun> jobs;
  };

  void add_mix(std::string text);

  std::vector<const kernels::SuiteSequence*> sequences_;
  std::vector<Mix> mixes_;
};

}  // namespace overlap::cli
