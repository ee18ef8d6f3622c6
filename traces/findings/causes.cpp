#include "traces/findings/causes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "traces/findings/critical_path.hpp"

namespace overlap::traces {
namespace {

using namespace std::chrono_literals;

/// A kernel's first launch is taken to load it if it takes longer than this.
constexpr Seconds longest_plain_launch = 100us;

bool is_large_copy(const Activity& activity) {
  return activity.crosses_bus() && activity.bytes > largest_small_transfer;
}

/// Whether large pinned copies and kernels are spread over streams, and yet hardly ever run beside
/// work of another kind.
bool streams_take_turns(const Program& program, const model::Timeline& timeline) {
  std::array<Seconds, 3> busy{};                         // H2D, D2H and kernels
  std::map<std::size_t, std::set<std::size_t>> streams;  // by GPU
  std::vector<std::pair<plan::Interval, std::size_t>> work;
  for (Index id = 0; id < program.activities.size(); ++id) {
    const Activity& activity = program.activities[id];
    const bool is_pinned_copy = is_large_copy(activity) && !activity.is_pageable;
    if (!is_pinned_copy && activity.kind != ActivityKind::Kernel) continue;
    streams[program.outline.steps[id].gpu].insert(program.outline.steps[id].stream);
    work.emplace_back(timeline.steps[id], static_cast<std::size_t>(activity.kind));
  }
  std::ranges::sort(work, {}, [](const auto& each) { return each.first.start; });
  std::array<Seconds, 3> reached{};
  Seconds any_busy{};
  for (const auto& [ran, kind] : work) {
    any_busy += std::max(Seconds{}, ran.end - std::max(ran.start, std::ranges::max(reached)));
    busy[kind] += std::max(Seconds{}, ran.end - std::max(ran.start, reached[kind]));
    reached[kind] = std::max(reached[kind], ran.end);
  }
  const Seconds in_turn = busy[0] + busy[1] + busy[2];
  const Seconds could_hide = in_turn - std::ranges::max(busy);
  const bool has_streams =
      std::ranges::any_of(streams, [](const auto& gpu) { return gpu.second.size() > 1; });
  return has_streams && could_hide > 0.2 * (busy[0] + busy[1]) &&
         in_turn - any_busy < 0.2 * could_hide;
}

/// The part of the host's work before a call that fills a framework's pinned block.
struct Staged {
  Seconds time{};
  Index copy = none;  // the step that then sends the block
};

class CauseFinder {
 public:
  CauseFinder(const Program& program, const model::Timeline& timeline, const Background& background)
      : program_(program), timeline_(timeline), background_(background) {}

  std::vector<Stretch> find() && {
    name_calls();
    const std::vector<bool> is_waited_for = steps_waited_for(program_.outline, timeline_);
    const Cause of_pinned = streams_take_turns(program_, timeline_) ? Cause::NoOverlap : Cause::Bus;
    for (Index id = 0; id < program_.activities.size(); ++id)
      add_step(id, is_waited_for[id], of_pinned);
    std::vector<Staged> staged(program_.calls.size());
    for (Index id = 0; id < program_.activities.size(); ++id) {
      if (const auto memcpy = staging_before(program_, id, background_.profile);
          memcpy && program_.activities[id].bytes >= least_visibly_staged)
        staged[memcpy->call] = {memcpy->time, id};
    }
    for (Index call = 0; call < program_.calls.size(); ++call) {
      add_work_before(call, staged[call]);
      add_call(call);
    }
    // Only the host's own touches make managed memory migrate once it has made its last call.
    if (!program_.activities.empty() && program_.activities.back().kind == ActivityKind::Migration)
      add({timeline_.calls.back().end, timeline_.total}, Cause::Host, Layer::Wait, none);
    // What is left are the moments between a call and its step, and those with no record at all.
    add({{}, timeline_.total}, Cause::Calls, Layer::Wait, none);
    return std::move(stretches_);
  }

 private:
  void add(plan::Interval time, Cause cause, Layer layer, Index call, Index step = none) {
    if (time.end > time.start) stretches_.push_back({time, cause, layer, call, step});
  }

  /// A round trip lasts from asking for a small result until the GPU has been given work again.
  /// One small copy may carry the host's answer, and any further ones are the next step's inputs.
  void name_calls() {
    const std::vector<bool> is_result = awaited_small_results(program_);
    bool is_in_round_trip = false;
    bool has_answered = false;
    for (Index call = 0; call < program_.calls.size(); ++call) {
      const CallKind kind = program_.calls[call].kind;
      const std::vector<Index>& steps = program_.steps_of[call];
      const bool copies = is_copy(kind) && !steps.empty();
      const bool copies_much = copies && is_large_copy(program_.activities[steps.front()]);
      const bool sends = copies && program_.activities[steps.front()].kind == ActivityKind::H2D;
      if (copies && is_result[steps.front()]) {
        is_in_round_trip = true;
        has_answered = false;
      }
      if (copies_much || (sends && std::exchange(has_answered, true))) is_in_round_trip = false;
      Cause cause = is_in_round_trip ? Cause::RoundTrips : Cause::Calls;
      if (manages_memory(kind)) cause = Cause::Allocations;
      if (copies_much && program_.activities[steps.front()].is_pageable) cause = Cause::Pageable;
      if (loads_code(call)) cause = Cause::FirstUse;
      causes_.push_back(cause);
      if (kind == CallKind::Launch) is_in_round_trip = false;
    }
  }

  [[nodiscard]] bool launches_new_kernel(Index call) const {
    const auto is_first = [&](Index id) {
      return background_.is_first_launch[program_.sources[id]];
    };
    return program_.calls[call].kind == CallKind::Launch &&
           std::ranges::any_of(program_.steps_of[call], is_first);
  }

  [[nodiscard]] bool loads_code(Index call) const {
    const Seconds time = program_.outline.calls[call].time;
    if (program_.calls[call].kind == CallKind::Free) return time > longest_free;
    return time > longest_plain_launch && launches_new_kernel(call);
  }

  void add_step(Index id, bool is_waited_for, Cause of_pinned) {
    const Activity& activity = program_.activities[id];
    const plan::Interval ran = timeline_.steps[id];
    if (activity.kind == ActivityKind::Migration)
      return add(ran, Cause::Migration, Layer::Migration, none, id);
    if (!activity.crosses_bus()) {
      return add(ran, Cause::Kernels, is_waited_for ? Layer::AwaitedKernel : Layer::OtherStep,
                 activity.call, id);
    }
    const auto split = [&](Seconds length, Cause first, Cause rest) {
      // The thread itself makes a pageable copy, whether or not it then waits for the last bytes.
      const bool holds_host = is_large_copy(activity) && activity.is_pageable;
      const bool takes_its_turn = first == Cause::NoOverlap;
      const Layer layer =
          is_waited_for || holds_host || takes_its_turn ? Layer::AwaitedCopy : Layer::OtherStep;
      const Seconds middle = std::min(ran.end, ran.start + length);
      add({ran.start, middle}, first, layer, activity.call, id);
      // A pageable copy is counted as one even where page faults take all of its step's time.
      if (holds_host || middle < ran.end)
        stretches_.push_back({{middle, ran.end}, rest, layer, activity.call, id});
    };
    if (!is_large_copy(activity)) {
      const bool is_in_round_trip =
          activity.call != none && causes_[activity.call] == Cause::RoundTrips;
      split({}, Cause::Calls, is_in_round_trip ? Cause::RoundTrips : Cause::Calls);
    } else if (activity.is_pageable) {
      split(background_.faults.time_in(program_.sources[id]), Cause::PageFaults, Cause::Pageable);
    } else {
      // A copy keeps at least half of its rate beside one that goes the other way.
      const Seconds on_bus = activity.bytes / background_.profile.alone(pinned_path(activity));
      split(2 * on_bus + 10us, of_pinned, Cause::Unknown);
    }
  }

  /// The little that a runtime or an interpreter does before a call is part of that call's cost.
  void add_work_before(Index call, const Staged& staged) {
    const Seconds end = timeline_.calls[call].start;
    const Seconds work = program_.outline.calls[call].work - staged.time;
    const Seconds middle = end - staged.time;
    if (staged.copy != none)
      add({middle, end}, Cause::Staging, Layer::Call, program_.activities[staged.copy].call,
          staged.copy);
    const bool is_between_launches = call > 0 && program_.calls[call].kind == CallKind::Launch &&
                                     program_.calls[call - 1].kind == CallKind::Launch;
    const bool is_own_work =
        work > (program_.is_python && is_between_launches ? longest_small_work
                                                          : time_between_lines(program_.is_python));
    Cause cause = causes_[call] == Cause::RoundTrips ? Cause::RoundTrips : Cause::Calls;
    if (is_own_work) cause = Cause::Host;
    // A framework compiles a kernel, or starts its library, just before the first launch.
    if (program_.is_python && work > longest_small_work && launches_new_kernel(call))
      cause = Cause::FirstUse;
    add({middle - work, middle}, cause, Layer::HostWork, call);
  }

  void add_call(Index call) {
    const auto [start, end] = timeline_.calls[call];
    const Cause cause = causes_[call];
    const Seconds waited = std::min(end, end_of_wait(program_.outline, timeline_, call));
    const bool is_small = cause == Cause::Calls || cause == Cause::RoundTrips;
    const bool is_held_up = is_small && end - waited > longest_small_work;
    add({start, waited}, cause, Layer::Wait, call);
    add({waited, end}, cause, is_held_up ? Layer::Wait : Layer::Call, call);
  }

  const Program& program_;
  const model::Timeline& timeline_;
  const Background& background_;
  std::vector<Cause> causes_;  // of each call
  std::vector<Stretch> stretches_;
};

}  // namespace

Background::Background(const Trace& recorded, const model::Profile& bus)
    : trace(recorded), profile(bus), faults(recorded, bus) {
  std::set<std::pair<std::int64_t, Index>> launched;
  is_first_launch.reserve(trace.activities.size());
  for (const Activity& activity : trace.activities)
    is_first_launch.push_back(launched.emplace(trace.process_of(activity), activity.name).second);
}

std::vector<bool> awaited_small_results(const Program& program) {
  std::vector<bool> is_result(program.activities.size());
  for (const model::HostCall& call : program.outline.calls) {
    // A wait for several streams is the end of a pipeline.
    if (call.awaits.size() != 1) continue;
    const Activity& copy = program.activities[call.awaits.front()];
    is_result[call.awaits.front()] = copy.kind == ActivityKind::D2H && !is_large_copy(copy);
  }
  return is_result;
}

std::vector<Stretch> stretches_of(const Program& program, const model::Timeline& timeline,
                                  const Background& background) {
  return CauseFinder{program, timeline, background}.find();
}

}  // namespace overlap::traces
