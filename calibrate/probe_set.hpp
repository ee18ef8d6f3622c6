#pragma once

#include <memory>
#include <vector>

#include "calibrate/probe.hpp"

namespace overlap::calibrate {

/// Probes that take their samples in turns, and report in the order that they were added.
class ProbeSet {
 public:
  /// What is known before any probe has run.
  explicit ProbeSet(model::Profile rough = {}) : rough_(std::move(rough)) {}

  template <class Kind, class... Arguments>
  Kind& add(const Arguments&... arguments) {
    auto probe = std::make_unique<Kind>(arguments...);
    Kind& added = *probe;
    probes_.push_back(std::move(probe));
    return added;
  }

  /// Takes a few samples of a probe now, and reports them into `rough()`.
  void preview(Probe& probe);

  /// First estimates, by which later probes choose their sizes.
  [[nodiscard]] const model::Profile& rough() const { return rough_; }

  /// Adds those that `model::choose_pacing` needs. `rough()` must hold the rates alone of H2D
  /// copies and of mapped stores.
  void add_pacing_probes(const ProbeStreams& streams);

  void sample();
  void report(model::Profile& profile) const;

 private:
  model::Profile rough_;
  std::vector<std::unique_ptr<Probe>> probes_;
};

}  // namespace overlap::calibrate
