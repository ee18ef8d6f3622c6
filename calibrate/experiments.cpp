#include "calibrate/experiments.hpp"

#include <algorithm>

namespace overlap::calibrate {

void Experiments::sample() {
  for (Experiment& experiment : experiments_) {
    experiment.prepare();
    experiment.samples.push_back(streams_.stream_for(experiment.path).time(experiment.enqueue));
  }
}

void Experiments::report(model::Profile& profile) const {
  for (const Experiment& experiment : experiments_) {
    const Seconds time = plan::Spread::of(experiment.samples).median;
    experiment.record(profile,
                      std::max(time - profile.paths[experiment.path].fit.latency, time / 2));
  }
}

}  // namespace overlap::calibrate
