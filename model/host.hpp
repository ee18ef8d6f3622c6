#pragma once

#include <span>
#include <vector>

#include "model/timeline.hpp"

namespace overlap::model {

/// The timeline model's host. It runs ahead of the simulation, as far as the next call that depends
/// on what the device has done.
class Host {
 public:
  virtual ~Host() = default;

  /// Makes the calls that it can, and adds their steps to `enqueued`. `ran` holds each step's
  /// interval, which ends `never` if it has not ended by `now`. Returns when to call again, should
  /// no step end before then.
  virtual Seconds enqueue(Seconds now, std::span<const plan::Interval> ran,
                          std::vector<plan::OperationId>& enqueued) = 0;
  /// Once every step has ended: sets the total, and what else is the host's.
  virtual void finish(Timeline& timeline) = 0;

  [[nodiscard]] virtual Seconds enqueued_at(plan::OperationId id) const = 0;
  /// Whether it wrote a copy's bytes into the command.
  [[nodiscard]] virtual bool embedded(plan::OperationId /*id*/) const { return false; }
  /// Whether it waits for the device before it enqueues more.
  [[nodiscard]] virtual bool is_held() const = 0;
};

}  // namespace overlap::model
