#pragma once

#include "calibrate/experiments.hpp"

namespace overlap::calibrate {

/// Mapped loads and stores in runs that straddle cache lines.
class Misalignment final : public Experiments {
 public:
  explicit Misalignment(const ProbeStreams& streams);
};

}  // namespace overlap::calibrate
