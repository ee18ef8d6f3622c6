#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/host.hpp"

namespace overlap::model {

/// One thread that enqueues a plan in order, with each call at the profile's cost.
class PlanHost final : public Host {
 public:
  PlanHost(const Profile& profile, const Outline& outline);

  Seconds enqueue(Seconds now, std::span<const plan::Interval> ran,
                  std::vector<plan::OperationId>& enqueued) override;
  void finish(Timeline& timeline) override;

  [[nodiscard]] Seconds enqueued_at(plan::OperationId id) const override {
    return enqueued_at_[id];
  }
  [[nodiscard]] bool is_held() const override { return held_; }

  [[nodiscard]] Seconds ready_at(plan::OperationId id, Seconds free_at,
                                 std::span<const plan::Interval> ran) const override;
  [[nodiscard]] Seconds free_at(plan::OperationId before, Seconds end, plan::OperationId next,
                                const Profile& profile) const override;
  [[nodiscard]] bool needs_copy_engine(const Step& step) const override {
    return step.kind != StepKind::Launch;
  }
  [[nodiscard]] Phases phases(const Step& step, const Profile& profile,
                              const Bus& bus) const override {
    return phases_of(step, profile, costs_, bus);
  }

 private:
  [[nodiscard]] Seconds call_time(const Step& step) const;
  [[nodiscard]] bool can_embed(const Step& step) const;
  void spend(Seconds time);

  const std::vector<Step>& steps_;
  plan::Dependencies dependencies_;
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
