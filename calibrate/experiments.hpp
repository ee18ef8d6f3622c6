#pragma once

#include <functional>
#include <vector>

#include "calibrate/probe.hpp"

namespace overlap::calibrate {

/// A probe that times transfers one at a time, and records each median in the order given.
class Experiments : public Probe {
 public:
  void sample() final;
  void report(model::Profile& profile) const final;

 protected:
  struct Experiment {
    model::Path path;  // whose stream runs it, and whose latency is taken off
    std::function<void()> enqueue;
    std::function<void(model::Profile&, Seconds)> record;
    std::function<void()> prepare = [] {};  // before each sample, untimed
    std::vector<Seconds> samples;
  };

  explicit Experiments(const ProbeStreams& streams) : streams_(streams) {}

  void add(Experiment experiment) { experiments_.push_back(std::move(experiment)); }
  [[nodiscard]] const ProbeStreams& streams() const { return streams_; }

 private:
  const ProbeStreams& streams_;
  std::vector<Experiment> experiments_;
};

}  // namespace overlap::calibrate
