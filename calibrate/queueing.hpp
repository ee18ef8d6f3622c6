#pragma once

#include <vector>

#include "calibrate/probe.hpp"

namespace overlap::calibrate {

/// How long a copy's set-up waits behind other traffic, read off a train of tiny
/// copies that go the other way.
class Queueing final : public Probe {
 public:
  /// `rough` holds each path's rate alone.
  Queueing(const ProbeStreams& streams, const model::Profile& rough);
  void sample() override;
  void report(model::Profile& profile) const override;

 private:
  struct Traffic {
    model::Path path;
    Bytes size;  // which may be none
    std::vector<Seconds> delays;
  };

  /// The time of each copy.
  [[nodiscard]] Seconds time_train(const Traffic& beside) const;

  const ProbeStreams& streams_;
  runtime::Event start_ = runtime::make_timing_event();
  runtime::Event end_ = runtime::make_timing_event();
  std::vector<Traffic> traffic_;
};

}  // namespace overlap::calibrate
