#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/outline.hpp"
#include "model/profile.hpp"

namespace overlap::model {

/// The timeline model's host, which enqueues a plan in order. It runs ahead of the simulation, as
/// far as the next call that depends on what the device has done.
class HostThread {
 public:
  HostThread(const Profile& profile, const Outline& outline,
             const plan::Dependencies& dependencies);

  /// `ran` holds each step's interval, which ends `never` if it has not ended by `now`. Returns
  /// when to call again, should no step end before then.
  Seconds enqueue(Seconds now, std::span<const plan::Interval> ran);
  /// When it has seen the end of every stream.
  [[nodiscard]] Seconds synchronize(std::span<const plan::Interval> ran) const;

  [[nodiscard]] Seconds enqueued_at(plan::OperationId id) const { return enqueued_at_[id]; }
  /// Whether it wrote a copy's bytes into the command.
  [[nodiscard]] bool embedded(plan::OperationId id) const { return embedded_[id]; }
  /// By a pageable copy.
  [[nodiscard]] bool is_held() const { return held_; }
  [[nodiscard]] Seconds time_in_calls() const { return in_calls_; }

 private:
  [[nodiscard]] Seconds call_time(const Step& step) const;
  [[nodiscard]] bool can_embed(const Step& step) const;
  void spend(Seconds time);

  const std::vector<Step>& steps_;
  const plan::Dependencies& dependencies_;
  const Overheads& costs_;
  plan::Submission submission_;
  Bytes embedded_limit_;

  std::vector<Seconds> enqueued_at_;
  std::vector<bool> embedded_;
  std::vector<std::optional<plan::OperationId>> last_on_stream_;
  plan::OperationId next_ = 0;
  bool held_ = false;
  Seconds clock_{};
  Seconds in_calls_{};
};

}  // namespace overlap::model
