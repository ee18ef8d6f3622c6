#pragma once

#include <vector>

#include "overlap/calibrate/fit.hpp"
#include "overlap/plan/progress.hpp"
#include "overlap/records/origin.hpp"

namespace overlap {

struct Calibration {
  Profile profile;
  std::vector<Trial> trials;  // that the overheads were fitted to
};

/// Measures the bus of the current device, in about 13 seconds. Sets the machine's link to what
/// it was under load.
Calibration calibrate(Machine& machine, const Progress& progress = {});

}  // namespace overlap
