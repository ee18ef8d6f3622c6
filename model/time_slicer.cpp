#include "model/time_slicer.hpp"

namespace overlap::model {

Seconds TimeSlicer::update(Seconds now, const EngineWork& work) {
  if (now < slice_start_) return slice_start_;
  if (state_ == State::Idle) slice_start_ = now;
  const bool has_more = state_ != State::Draining && (work.ready[owner_] || work.queued[owner_]);
  const bool is_busy = has_more || work.on_engine[owner_];
  auto others = work.ready | work.queued;
  if (others.reset(owner_).none()) {
    state_ = is_busy ? State::Open : State::Idle;
    return never;
  }
  if (is_busy && now < slice_start_ + costs_.slice) {
    state_ = has_more ? State::Open : State::Draining;
    return slice_start_ + costs_.slice;
  }

  do {
    owner_ = (owner_ + 1) % max_processes;
  } while (!others[owner_]);
  state_ = State::Switching;
  return slice_start_ = now + (is_busy ? costs_.preemption : costs_.idle_switch);
}

}  // namespace overlap::model
