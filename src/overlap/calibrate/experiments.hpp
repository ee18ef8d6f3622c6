#pragma once

#include <functional>
#include <vector>

#include "overlap/calibrate/rig.hpp"

namespace overlap {

/// A probe that times transfers one at a time, and records each median in the order given.
class Experiments : public Probe {
 public:
  void sample() final;
  void report(Profile& profile) const final;

 protected:
  struct Experiment {
    Path path;  // whose side runs it, and whose latency is taken off
    std::function<void()> enqueue;
    std::function<void(Profile&, Seconds)> record;
    std::function<void()> prepare = [] {};  // before each sample, untimed
    std::vector<Seconds> samples;
  };

  explicit Experiments(const Rig& rig) : rig_(rig) {}

  void add(Experiment experiment) { experiments_.push_back(std::move(experiment)); }
  [[nodiscard]] const Rig& rig() const { return rig_; }

 private:
  const Rig& rig_;
  std::vector<Experiment> experiments_;
};

}  // namespace overlap
