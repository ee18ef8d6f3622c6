#pragma once

#include <memory>
#include <random>
#include <vector>

#include "overlap/calibrate/fit.hpp"
#include "overlap/calibrate/rig.hpp"

namespace overlap {

/// Synthetic pipelines under each strategy, run by the executor that runs everything else. They
/// are small, so their times are mostly the fixed costs, which are fitted to them.
class Pipelines final : public Probe {
 public:
  /// `rough` gives the pace for hybrid plans.
  Pipelines(const DeviceShape& shape, const Profile& rough);
  ~Pipelines() override;

  void sample() override;
  void report(Profile& profile) const override;
  [[nodiscard]] std::vector<Trial> trials() const;

 private:
  struct Subject;

  std::minstd_rand random_;
  StreamPool streams_;
  std::vector<std::unique_ptr<Subject>> subjects_;
};

}  // namespace overlap
