#pragma once

#include <vector>

#include "overlap/bench/options.hpp"
#include "overlap/cli/command.hpp"
#include "overlap/kernels/sequences/sequences.hpp"

namespace overlap::cli {

BenchItem item_for(const SuiteKernel& kernel, std::string preset, const Dimensions& size);

/// Which sequences and mixes of jobs to run.
class CompoundSelection {
 public:
  void declare(Options& options);
  [[nodiscard]] bool empty() const { return sequences_.empty() && mixes_.empty(); }
  /// Appends them, each after those of its parts that `items` lacks.
  void add_to(std::vector<BenchItem>& items, const std::vector<Preset>& presets,
              const std::vector<Dimensions>& sizes) const;

 private:
  struct Mix {
    std::string name;
    std::vector<Ingredient> jobs;
  };

  void add_mix(std::string text);

  std::vector<const SuiteSequence*> sequences_;
  std::vector<Mix> mixes_;
};

}  // namespace overlap::cli
