#include "overlap/calibrate/experiments.hpp"

#include <algorithm>

namespace overlap {

void Experiments::sample() {
  for (Experiment& experiment : experiments_) {
    experiment.prepare();
    experiment.samples.push_back(rig_.side_for(experiment.path).time(experiment.enqueue));
  }
}

void Experiments::report(Profile& profile) const {
  for (const Experiment& experiment : experiments_) {
    const Seconds time = Spread::of(experiment.samples).median;
    experiment.record(profile,
                      std::max(time - profile.paths[experiment.path].fit.latency, time / 2));
  }
}

}  // namespace overlap
