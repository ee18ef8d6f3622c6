#pragma once

#include <memory>
#include <random>
#include <vector>

#include "calibrate/fit.hpp"
#include "calibrate/probe.hpp"

namespace overlap::calibrate {

/// Synthetic pipelines under each strategy, run by the executor that runs everything else. They
/// are small, so their times are mostly the fixed costs, which are fitted to them.
class Pipelines final : public Probe {
 public:
  /// `rough` gives the pace for hybrid plans.
  Pipelines(const DeviceShape& shape, const model::Profile& rough);
  ~Pipelines() override;

  void sample() override;
  void report(model::Profile& profile) const override;
  [[nodiscard]] std::vector<TimedPipeline> trials() const;

 private:
  struct SyntheticProblem;

  std::minstd_rand random_;
  runtime::StreamPool streams_;
  std::vector<std::unique_ptr<SyntheticProblem>> problems_;
};

}  // namespace overlap::calibrate
