#pragma once

#include <vector>

#include "overlap/calibrate/rig.hpp"

namespace overlap {

/// How long a copy's set-up waits behind other traffic, read off a train of tiny
/// copies that go the other way.
class Queueing final : public Probe {
 public:
  /// `rough` holds each path's rate alone.
  Queueing(const Rig& rig, const Profile& rough);
  void sample() override;
  void report(Profile& profile) const override;

 private:
  struct Traffic {
    Path path;
    Bytes size;  // which may be none
    Rate pace;   // for mapped stores
    std::vector<Seconds> delays;
  };

  /// The time of each copy.
  [[nodiscard]] Seconds time_train(const Traffic& beside) const;

  const Rig& rig_;
  Event start_ = make_timing_event();
  Event end_ = make_timing_event();
  std::vector<Traffic> traffic_;
};

}  // namespace overlap
