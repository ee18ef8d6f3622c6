// A trace seldom says all that a sync or a stream waited for. What it does say is used, and the
// rest is inferred from what ended just before a wait did.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "traces/replay/schedule.hpp"

namespace overlap::traces {
namespace {

using namespace std::chrono_literals;

/// A launch waits only when about a thousand are queued.
constexpr Index least_full_queue = 256;
/// A step that starts this much later than it could have was waiting for something.
constexpr Seconds least_stall = 10us;

void add_once(std::vector<plan::OperationId>& ids, Index id) {
  if (id != none && std::ranges::count(ids, id) == 0) ids.push_back(id);
}

class DependencyFinder {
 public:
  DependencyFinder(Program& program, const Trace& trace, const Schedule& schedule)
      : program_(program),
        outline_(program.outline),
        trace_(trace),
        ran_(schedule.ran),
        ahead_(schedule.ahead),
        by_end_(ran_.size()),
        enqueued_by_(program.calls.size()) {
    std::iota(by_end_.begin(), by_end_.end(), 0);
    std::ranges::stable_sort(by_end_, {}, [&](Index id) { return ran_[id].end; });
    for (Index id = 0; id < ran_.size(); ++id)
      enqueued_by_[outline_.enqueues[id].call].push_back(id);
  }

  void find() {
    for (Index call = 0; call < program_.calls.size(); ++call) {
      for (const Index id : enqueued_by_[call]) enqueue(id);
      if (program_.calls[call].thread != none) follow(call);
    }
    program_.inferred_waits.assign(ran_.size(), none);
    for (Index id = 0; id < ran_.size(); ++id) infer_wait(id);
  }

 private:
  using StreamKey = std::pair<std::int64_t, Index>;  // a process, and CUDA's number

  struct ThreadState {
    Index last_step = none;
    Index last_recorded = none;   // the step before its last event
    Index next_waits_for = none;  // on a stream that the trace does not name
  };

  [[nodiscard]] StreamKey stream_of(Index id) const {
    const Stream& stream = trace_.streams[program_.activities[id].stream];
    return {stream.process, stream.id};
  }
  [[nodiscard]] bool ended_by(Index id, Seconds time) const {
    return id != none && ran_[id].end <= time + clock_slack;
  }

  void enqueue(Index id) {
    const auto wait_for = [&](Index other) {
      if (other < id && ended_by(other, ran_[id].start) &&
          outline_.steps[other].stream != outline_.steps[id].stream)
        add_once(outline_.steps[id].waits, other);
    };
    if (const auto waiting = next_waits_for_.extract(stream_of(id)))
      std::ranges::for_each(waiting.mapped(), wait_for);
    last_on_[stream_of(id)] = id;
    unsynced_.insert(stream_of(id));
    if (const Index call = program_.activities[id].call; call != none) {
      ThreadState& thread = threads_[program_.calls[call].thread];
      wait_for(std::exchange(thread.next_waits_for, none));
      thread.last_step = id;
    }
  }

  void follow(Index index) {
    const Call& call = program_.calls[index];
    const std::int64_t process = trace_.threads[call.thread].process;
    ThreadState& thread = threads_[call.thread];
    std::vector<plan::OperationId>& awaits = outline_.calls[index].awaits;
    const auto last_on_stream = [&] {
      const auto found = last_on_.find({process, call.stream});
      return found != last_on_.end() ? found->second
             : call.stream == none   ? thread.last_step
                                     : none;
    };
    const auto before_event = [&] {
      const auto found = events_.find({process, call.handle});
      return call.handle == 0         ? thread.last_recorded
             : found != events_.end() ? found->second
                                      : none;
    };
    // A guess must agree with the times. With one stream there is nothing to guess.
    const auto await = [&](Index id, bool is_certain) {
      if (is_certain || last_on_.size() == 1 || ended_by(id, call.end)) add_once(awaits, id);
    };

    switch (call.kind) {
      case CallKind::EventRecord:
        events_[{process, call.handle}] = thread.last_recorded = last_on_stream();
        return;
      case CallKind::StreamWaitEvent:
        if (call.stream == none) {
          thread.next_waits_for = before_event();
        } else {
          next_waits_for_[{process, call.stream}].push_back(before_event());
        }
        return;
      case CallKind::HostFunction: {
        const std::vector<Index>& waits = next_waits_for_[{process, call.stream}];
        return await_host_function(index, waits.empty() ? last_on_stream() : waits.back());
      }
      case CallKind::StreamSync: await(last_on_stream(), call.stream != none); break;
      case CallKind::EventSync:
        if (call.handle != 0 || ended_by(before_event(), call.end))
          add_once(awaits, before_event());
        break;
      case CallKind::DeviceSync:
      case CallKind::Free:
      case CallKind::FreeHost:
        await_device(index, process, call.kind == CallKind::DeviceSync && trace_.gpus.size() == 1);
        if (ended_by(thread.last_step, call.end)) add_once(awaits, thread.last_step);
        break;
      case CallKind::Copy:
      case CallKind::CopyAsync:
        if (const auto& own = program_.steps_of[index]; !own.empty() && blocks(call, own.back()))
          return add_once(awaits, own.back());
        break;
      default: break;
    }
    infer_await(index);
  }

  /// JAX waits by a host function that wakes a thread. If nobody made a call until just after the
  /// function could run, the call that enqueued it is made to last until then.
  void await_host_function(Index index, Index after) {
    if (after == none || index + 1 == program_.calls.size()) return;
    Call& call = program_.calls[index];
    const Seconds ran = ran_[after].end;
    const Seconds next = program_.calls[index + 1].start;
    if (ran > next || ran - call.end < next - ran) return;
    call.end = ran;
    outline_.calls[index].awaits.push_back(after);
  }

  void await_device(Index index, std::int64_t process, bool is_certain) {
    for (auto stream = unsynced_.lower_bound({process, 0});
         stream != unsynced_.end() && stream->first == process;) {
      const Index last = last_on_[*stream];
      const bool is_awaited = is_certain || ended_by(last, program_.calls[index].end);
      if (is_awaited) outline_.calls[index].awaits.push_back(last);
      stream = is_awaited ? unsynced_.erase(stream) : std::next(stream);
    }
  }

  /// As "API synchronization behavior" in the runtime's reference has it, or else by the times.
  [[nodiscard]] bool blocks(const Call& call, Index id) const {
    const Activity& copy = program_.activities[id];
    if (copy.is_pageable)
      return copy.kind == ActivityKind::D2H ||
             (copy.bytes > largest_immediate_copy && ran_[id].start < call.end + least_stall);
    return (call.kind == CallKind::Copy && copy.crosses_bus()) ||
           (ended_by(id, call.end) && call.end - call.start > 50us);
  }

  /// The step that ended last within a wait, if that leaves less of the wait than it explains.
  template <class Accept>
  [[nodiscard]] Index explaining(plan::Interval wait, const Accept& accept) const {
    auto after = std::ranges::upper_bound(by_end_, wait.end + clock_slack, {},
                                          [&](Index id) { return ran_[id].end; });
    for (int tried = 0; tried < 8 && after != by_end_.begin(); ++tried) {
      const Index id = *--after;
      if (ran_[id].end - wait.start < wait.end - ran_[id].end) break;
      if (accept(id)) return id;
    }
    return none;
  }

  void infer_await(Index index) {
    const Call& call = program_.calls[index];
    std::vector<plan::OperationId>& awaits = outline_.calls[index].awaits;
    plan::Interval wait = call;
    for (const plan::OperationId id : awaits) wait.start = std::max(wait.start, ran_[id].end);
    if (wait.end - wait.start < least_stall ||
        (manages_memory(call.kind) && !releases_memory(call.kind)))
      return;
    const std::vector<Index>& own = program_.steps_of[index];
    add_once(awaits, explaining(wait, [&](Index id) {
               const bool may_wait = call.kind != CallKind::Launch ||
                                     (!own.empty() && own.front() > id + least_full_queue);
               return may_wait && outline_.enqueues[id].call < index;
             }));
  }

  void infer_wait(Index id) {
    const std::size_t enqueuer = outline_.enqueues[id].call;
    const Call& call = program_.calls[enqueuer];
    plan::Interval wait{call.end <= ran_[id].start ? call.end : call.start, ran_[id].start};
    if (ahead_[id] != none) wait.start = std::max(wait.start, ran_[ahead_[id]].end);
    for (const plan::OperationId other : outline_.steps[id].waits)
      wait.start = std::max(wait.start, ran_[other].end);
    if (wait.end - wait.start < least_stall) return;
    program_.inferred_waits[id] = explaining(
        wait, [&](Index other) { return other < id && outline_.enqueues[other].call <= enqueuer; });
    add_once(outline_.steps[id].waits, program_.inferred_waits[id]);
  }

  Program& program_;
  model::Outline& outline_;
  const Trace& trace_;
  const std::vector<plan::Interval>& ran_;
  const std::vector<Index>& ahead_;
  std::vector<Index> by_end_;
  std::vector<std::vector<Index>> enqueued_by_;  // each call

  // As of the call that has been reached.
  std::map<Index, ThreadState> threads_;
  std::map<StreamKey, Index> last_on_;
  std::set<StreamKey> unsynced_;  // with work since the last sync of the device
  std::map<StreamKey, std::vector<Index>> next_waits_for_;
  std::map<std::pair<std::int64_t, std::uint64_t>, Index> events_;  // the step before each
};

}  // namespace

void set_dependencies(Program& program, const Trace& trace, const Schedule& schedule) {
  DependencyFinder{program, trace, schedule}.find();
}

}  // namespace overlap::traces
