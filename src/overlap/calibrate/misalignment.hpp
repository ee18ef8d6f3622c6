#pragma once

#include "overlap/calibrate/experiments.hpp"

namespace overlap {

/// Mapped loads and stores in runs that straddle cache lines.
class Misalignment final : public Experiments {
 public:
  /// The rig needs 128 MiB a side.
  explicit Misalignment(const Rig& rig);

 private:
  void add_size(Bytes size);
  void add_sparse_stores(Bytes size);

  Seconds aligned_time_{};
};

}  // namespace overlap
