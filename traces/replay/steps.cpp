#include <algorithm>
#include <map>
#include <unordered_map>

#include "traces/replay/schedule.hpp"

namespace overlap::traces {
namespace {

using model::StepKind;

bool needs_engine(const model::Step& step) {
  return step.kind != StepKind::Launch && step.memory == Memory::Pinned;
}

model::Step step_of(const Activity& activity) {
  model::Step step;
  if (activity.crosses_bus()) {
    step.kind = activity.kind == ActivityKind::H2D ? StepKind::H2D : StepKind::D2H;
    step.bytes = activity.bytes;
    step.memory = activity.is_pageable ? Memory::Pageable : Memory::Pinned;
  }
  step.share =
      activity.kind == ActivityKind::Kernel || activity.kind == ActivityKind::Graph ? 1 : 0;
  return step;
}

/// A step whose call is not known hangs on the last call before it, or on that of the step ahead if
/// it was queued behind that.
void set_enqueuing_calls(Program& program, const Schedule& schedule) {
  constexpr Seconds queued = std::chrono::microseconds{10};
  std::vector<model::Enqueue>& enqueues = program.outline.enqueues;
  for (Index id = 0; id < program.activities.size(); ++id) {
    const Seconds start = schedule.ran[id].start;
    const Index ahead = schedule.ahead[id];
    std::size_t call = program.activities[id].call;
    if (call == none && ahead != none && start - schedule.ran[ahead].end < queued)
      call = enqueues[ahead].call;
    if (call == none)
      call = std::ranges::upper_bound(program.calls, start, {}, &Call::start) -
             program.calls.begin() - 1;
    enqueues.push_back({call});
  }
  for (Index id = enqueues.size(); id-- > 0;) {
    const Index ahead = schedule.ahead[id];
    if (ahead != none && program.activities[ahead].call == none)
      enqueues[ahead].call = std::min(enqueues[ahead].call, enqueues[id].call);
  }
}

/// Steps that did run together must be free to. A kernel that ran alone is taken to fill the GPU.
void free_concurrent_steps(std::vector<model::Step>& steps, Schedule& schedule,
                           const model::Profile& profile) {
  const bool has_two_engines = profile.device_class == model::DeviceClass::TwoEngines;
  std::map<std::pair<std::size_t, StepKind>, Index> latest;  // to end, on each engine
  for (Index id = 0; id < steps.size(); ++id) {
    model::Step& step = steps[id];
    const bool is_copy = needs_engine(step);
    if (!is_copy && step.share == 0) continue;
    const auto [entry, is_first] =
        latest.try_emplace({step.gpu, is_copy && !has_two_engines ? StepKind::H2D : step.kind}, id);
    const plan::Interval& other = schedule.ran[entry->second];
    plan::Interval& own = schedule.ran[id];
    const Seconds shared = is_first ? Seconds{} : other.end - own.start;
    if (!is_copy && shared > Seconds{} &&
        2 * shared < std::min(own.end - own.start, other.end - other.start)) {
      // It only took the SMs that the other's last wave left, so the other is what it waited for.
      step.alone -= std::min(shared, step.alone);
      own.start = own.end - step.alone;
    } else if (shared > Seconds{}) {
      step.kind = StepKind::Launch;
      step.share = steps[entry->second].share = 0;
      if (is_copy) continue;
    }
    if (own.end >= other.end) entry->second = id;
  }
}

/// Nothing if the trace lacks addresses.
Bytes working_set_of(const std::vector<Activity>& activities) {
  std::vector<Range> ranges;
  for (const Activity& copy : activities) {
    if (!copy.crosses_bus()) continue;
    if (copy.host_address == 0) return {};
    ranges.push_back({copy.host_address, copy.host_address + copy.bytes.count()});
  }
  std::ranges::sort(ranges, {}, &Range::begin);
  Bytes bytes;
  std::size_t reached = 0;
  for (const Range& range : ranges) {
    bytes += Bytes{intersect(range, {reached, range.end}).size()};
    reached = std::max(reached, range.end);
  }
  return bytes;
}

/// The simulator slows a copy while one goes the other way, so that is taken out of its time here.
void undo_duplex(model::Outline& outline, const Schedule& schedule, const model::Profile& profile) {
  const Volume volume = outline.cache_footprint();
  const model::Kept kept = profile.kept_in_duplex(volume.in + volume.out);
  std::map<std::pair<std::size_t, StepKind>, Index> last;
  for (Index id = 0; id < outline.steps.size(); ++id) {
    const model::Step& step = outline.steps[id];
    if (!needs_engine(step)) continue;
    last[{step.gpu, step.kind}] = id;
    const auto other =
        last.find({step.gpu, step.kind == StepKind::H2D ? StepKind::D2H : StepKind::H2D});
    if (other == last.end()) continue;
    const Seconds together =
        std::min(schedule.ran[id].end, schedule.ran[other->second].end) - schedule.ran[id].start;
    if (together <= Seconds{}) continue;
    for (model::Step* each : {&outline.steps[id], &outline.steps[other->second]}) {
      each->alone = std::max(
          Seconds{},
          each->alone - together * (1 - (each->kind == StepKind::H2D ? kept.h2d : kept.d2h)));
    }
  }
}

}  // namespace

Schedule set_steps(Program& program, const Trace& trace, const model::Profile& profile) {
  struct LastOnStream {
    std::size_t number;  // in the outline
    Index step = none;
    Seconds recorded_end{};
  };
  std::unordered_map<Index, LastOnStream> streams;
  Schedule schedule;
  std::vector<model::Step>& steps = program.outline.steps;
  steps.reserve(program.activities.size());
  for (const Activity& activity : program.activities) {
    LastOnStream& last =
        streams.try_emplace(activity.stream, LastOnStream{streams.size()}).first->second;
    model::Step& step = steps.emplace_back(step_of(activity));
    step.stream = last.number;
    step.gpu = trace.streams[activity.stream].gpu;
    // With programmatic dependent launch, a kernel starts before the one ahead has ended.
    step.alone = std::max(Seconds{}, activity.end - std::max(activity.start, last.recorded_end));
    Seconds start = activity.start;
    if (activity.call != none) start = std::max(start, program.calls[activity.call].start);
    if (last.step != none) start = std::max(start, schedule.ran[last.step].end);
    schedule.ran.push_back({start, start + step.alone});
    schedule.ahead.push_back(last.step);
    last.step = steps.size() - 1;
    last.recorded_end = std::max(last.recorded_end, activity.end);
  }
  set_enqueuing_calls(program, schedule);
  free_concurrent_steps(steps, schedule, profile);
  program.outline.working_set = working_set_of(program.activities);
  undo_duplex(program.outline, schedule, profile);
  return schedule;
}

}  // namespace overlap::traces
