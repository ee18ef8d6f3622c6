#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "overlap/calibrate/fit.hpp"
#include "overlap/calibrate/rig.hpp"
#include "overlap/plan/progress.hpp"
#include "overlap/records/origin.hpp"

namespace overlap {

struct Calibration {
  Profile profile;
  std::vector<Trial> trials;  // that the overheads were fitted to
};

class Pipelines;

/// A calibration of the current device, whose rounds can take turns with other work.
class Calibrator {
 public:
  /// Takes the first round, and sets the machine's link to what it was under load.
  explicit Calibrator(Machine& machine);

  /// Takes rounds until it has had this share of them.
  void sample_until(double share, const Progress& progress = {});
  /// For one that is cut short: takes only the rounds that a sound profile still lacks.
  void top_up();
  [[nodiscard]] Calibration fit() const;

 private:
  template <typename Kind, typename... Arguments>
  Kind& add(const Arguments&... arguments);
  void take_round(const Progress& progress);

  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  DeviceClass device_class_;
  Rig rig_;
  Profile rough_;
  std::vector<std::unique_ptr<Probe>> probes_;
  const Pipelines* pipelines_ = nullptr;
  Seconds allowed_{};
  Seconds spent_{};
  int rounds_ = 0;
};

/// Measures the bus of the current device at one go, in about 13 seconds. Sets the machine's link
/// to what it was under load.
Calibration calibrate(Machine& machine, const Progress& progress = {});

}  // namespace overlap
