#include "model/plan_host.hpp"

#include <algorithm>

namespace overlap::model {

PlanHost::PlanHost(const Profile& profile, const Outline& outline)
    : steps_(outline.steps),
      dependencies_(plan::Dependencies::of(steps_)),
      costs_(profile.overheads(outline.submission)),
      submission_(outline.submission),
      embedded_limit_(profile.embedded_copy_limit),
      enqueued_at_(steps_.size(), never),
      embedded_(steps_.size()),
      last_on_stream_(dependencies_.streams) {
  spend(costs_.enqueue_run);
}

Seconds PlanHost::enqueue(Seconds now, std::span<const plan::Interval> ran,
                          std::vector<plan::OperationId>& enqueued) {
  if (held_) {
    if (ran[next_ - 1].end == never) return never;
    clock_ = std::max(clock_, ran[next_ - 1].end);
    held_ = false;
  }
  for (; next_ < steps_.size() && !held_; ++next_) {
    const Step& step = steps_[next_];
    std::optional<plan::OperationId>& last = last_on_stream_[step.stream];
    if (step.is_on_network) {
      enqueued_at_[next_] = clock_;
      enqueued.push_back(next_);
      continue;
    }
    if (can_embed(step)) {
      const Seconds idle_from = last ? ran[*last].end : Seconds{};
      if (idle_from == never && now < clock_) return clock_;
      embedded_[next_] = idle_from <= clock_;
      if (embedded_[next_]) spend(costs_.enqueue_embedded * (step.bytes / embedded_limit_));
    }
    spend(costs_.enqueue_event * step.waits.size() + call_time(step));
    enqueued_at_[next_] = clock_;
    enqueued.push_back(next_);
    if (dependencies_.signals[next_]) spend(costs_.enqueue_event);
    last = next_;
    held_ = step.memory == Memory::Pageable;
  }
  return never;
}

void PlanHost::finish(Timeline& timeline) {
  Seconds time = clock_;
  for (const plan::OperationId sink : dependencies_.sinks) {
    time = std::max(time + costs_.sync, timeline.steps[sink].end + costs_.completion);
  }
  timeline.total = time;
  timeline.usage.host = in_calls_;
}

Seconds PlanHost::call_time(const Step& step) const {
  if (step.kind == StepKind::H2D) return costs_.enqueue_h2d;
  if (step.kind == StepKind::D2H) return costs_.enqueue_d2h;
  if (submission_ == plan::Submission::Graph) return costs_.enqueue_launch;
  return std::max(Seconds{}, costs_.enqueue_launch + step.extra_enqueue);
}

/// The driver writes a small copy's bytes into its command, if it finds the stream idle.
bool PlanHost::can_embed(const Step& step) const {
  return step.kind == StepKind::H2D && step.rows == 1 && embedded_limit_ &&
         step.bytes <= embedded_limit_;
}

void PlanHost::spend(Seconds time) {
  clock_ += time;
  in_calls_ += time;
}

Seconds PlanHost::ready_at(plan::OperationId id, Seconds free_at,
                           std::span<const plan::Interval> ran) const {
  const Step& step = steps_[id];
  const Seconds wait = step.kind == StepKind::Launch ? costs_.wait : costs_.copy_wait;
  Seconds ready = std::max({free_at, enqueued_at_[id], step.not_before});
  for (const plan::OperationId awaited : step.waits)
    ready = std::max(ready + wait, ran[awaited].end + costs_.handoff);
  return ready;
}

Seconds PlanHost::free_at(plan::OperationId before, Seconds end, plan::OperationId next,
                          const Profile& profile) const {
  if (dependencies_.signals[before]) end += costs_.signal;
  // A tiny or embedded H2D copy goes to the compute engine, and nothing after it need wait for that
  // to drain.
  const auto is_tiny = [&](const Step& step) {
    return step.kind == StepKind::H2D && step.bytes <= profile.inline_copy_limit;
  };
  if (is_tiny(steps_[before]) || embedded_[before]) return end;
  const StepKind engine = is_tiny(steps_[next]) ? StepKind::Launch : steps_[next].kind;
  return steps_[before].kind == engine ? end : end + costs_.engine_switch;
}

}  // namespace overlap::model
