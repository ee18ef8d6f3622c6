#pragma once

#include <utility>
#include <vector>

#include "calibrate/contention.hpp"
#include "calibrate/experiments.hpp"

namespace overlap::calibrate {

/// Mapped loads and stores in runs that straddle cache lines.
class Misalignment final : public Experiments {
 public:
  /// Each stream needs 128 MiB.
  explicit Misalignment(const ProbeStreams& streams);

 private:
  void add_size(Bytes size);
  void add_sparse_stores(Bytes size);

  Seconds aligned_time_{};
};

/// How much sooner misaligned stores starve an H2D copy than their own rate would suggest.
class MisalignedPressure final : public Probe {
 public:
  /// `rough` holds the rates alone of an H2D copy and of misaligned stores.
  MisalignedPressure(const ProbeStreams& streams, const model::Profile& rough);
  void sample() override;
  void report(model::Profile& profile) const override;

 private:
  std::vector<std::pair<Bytes, PacedStores>> sizes_;
};

}  // namespace overlap::calibrate
