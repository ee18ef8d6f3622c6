#include "overlap/model/timeline.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "overlap/model/bus.hpp"

namespace overlap {
namespace {

constexpr Seconds never{std::numeric_limits<double>::infinity()};

/// A stretch of a step. Its parts advance together, and each is given as its time alone.
struct Phase {
  Seconds delay{};
  Seconds copy{};
  Seconds compute{};
  Seconds loads{};
  Seconds stores{};

  [[nodiscard]] bool uses_bus() const { return loads + stores > Seconds{}; }
  [[nodiscard]] bool empty() const { return delay + copy + compute + loads + stores <= Seconds{}; }
};

using Phases = std::array<Phase, 6>;

/// One stream, and the step at its head.
struct Lane {
  std::vector<OperationId> queue;
  std::size_t head = 0;
  Seconds free_at{};  // when it can take its next step

  bool running = false;
  Phases phases;
  std::size_t phase = 0;
  double left = 1;   // of the phase
  double speed = 0;  // in phases a second

  [[nodiscard]] bool done() const { return head == queue.size(); }
  [[nodiscard]] OperationId id() const { return queue[head]; }
};

/// A GPU and its link.
struct Gpu {
  const Profile& profile;
  Bus bus;
  std::size_t launches_left = 0;
  // At this moment.
  Demand demand;
  double vacant = 1;

  [[nodiscard]] double inbound_busy() const {
    return demand.inbound ? 1 : std::min(1.0, demand.loads);
  }
  [[nodiscard]] double outbound_busy() const {
    return demand.outbound ? 1 : std::min(1.0, demand.stores);
  }
};

class Simulation {
 public:
  Simulation(std::span<const Profile> profiles, const Outline& outline)
      : steps_(outline.steps),
        costs_(profiles.front().overheads(outline.submission)),
        submission_(outline.submission),
        wiring_(Wiring::of(steps_)),
        lanes_(wiring_.streams),
        enqueued_at_(steps_.size(), never),
        host_(costs_.enqueue_run) {
    timeline_.steps.assign(steps_.size(), {never, never});
    timeline_.usage.host = host_;
    const Volume traffic = outline.traffic();
    for (std::size_t index = 0, count = outline.gpus(); index < count; ++index) {
      const Profile& profile = profiles[std::min(index, profiles.size() - 1)];
      gpus_.push_back({profile, {profile, traffic}});
    }
    for (OperationId id = 0; id < steps_.size(); ++id) {
      lanes_[steps_[id].stream].queue.push_back(id);
      if (steps_[id].kind == StepKind::Launch) ++gpus_[steps_[id].gpu].launches_left;
    }
  }

  Timeline run() && {
    enqueue();
    while (finished_ < steps_.size()) {
      const Seconds next_start = start_ready_steps();
      set_speeds();
      advance(next_start);
    }
    for (const OperationId sink : wiring_.sinks) {
      host_ = std::max(host_ + costs_.sync, timeline_.steps[sink].end + costs_.completion);
    }
    timeline_.total = host_;
    return std::move(timeline_);
  }

 private:
  /// The host enqueues in plan order. It stops at a pageable copy, until that has finished.
  void enqueue() {
    const auto spend = [&](Seconds time) {
      host_ += time;
      timeline_.usage.host += time;
    };
    while (next_to_enqueue_ < steps_.size()) {
      const OperationId id = next_to_enqueue_++;
      const Step& step = steps_[id];
      spend(costs_.enqueue_event * step.waits.size());
      spend(enqueue_time(step));
      enqueued_at_[id] = host_;
      if (wiring_.signals[id]) spend(costs_.enqueue_event);
      if (step.memory == Memory::Pageable) return;
    }
  }

  [[nodiscard]] Seconds enqueue_time(const Step& step) const {
    if (step.kind == StepKind::CopyIn) return costs_.enqueue_copy_in;
    if (step.kind == StepKind::CopyOut) return costs_.enqueue_copy_out;
    if (submission_ == Submission::Graph) return costs_.enqueue_launch;
    return std::max(Seconds{}, costs_.enqueue_launch + step.extra_enqueue);
  }

  [[nodiscard]] StepKind engine_of(const Step& step) const {
    const bool is_inline =
        step.kind == StepKind::CopyIn && step.bytes <= gpus_[step.gpu].profile.inline_copy_limit;
    return is_inline ? StepKind::Launch : step.kind;
  }

  [[nodiscard]] Seconds ready_at(const Lane& lane) const {
    const Step& step = steps_[lane.id()];
    Seconds ready = std::max({lane.free_at, enqueued_at_[lane.id()], step.not_before});
    const Seconds wait = step.kind == StepKind::Launch ? costs_.wait : costs_.copy_wait;
    for (const OperationId awaited : step.waits) {
      ready = std::max(ready + wait, timeline_.steps[awaited].end + costs_.handoff);
    }
    return ready;
  }

  [[nodiscard]] bool has_engine(const Step& step) const {
    if (step.kind == StepKind::Launch) return true;
    const DeviceClass device_class = gpus_[step.gpu].profile.device_class;
    // Under implicit synchronisation, a copy that depends on one launch waits for them all. After a
    // pageable one the host has enqueued no more.
    if (device_class == DeviceClass::ImplicitSync && step.kind == StepKind::CopyOut &&
        gpus_[step.gpu].launches_left > 0 && next_to_enqueue_ == steps_.size()) {
      return false;
    }
    return std::ranges::none_of(running_, [&](const Lane* other) {
      const Step& busy = steps_[other->id()];
      return busy.gpu == step.gpu && busy.kind != StepKind::Launch &&
             (busy.kind == step.kind || device_class != DeviceClass::TwoEngines);
    });
  }

  /// Starts what can start now, and returns when the next step will be ready.
  Seconds start_ready_steps() {
    Seconds next = never;
    ready_.clear();
    for (Lane& lane : lanes_) {
      if (lane.done() || lane.running) continue;
      const Seconds ready = ready_at(lane);
      if (ready <= now_) {
        ready_.push_back(&lane);
      } else {
        next = std::min(next, ready);
      }
    }
    // A lone engine takes inbound copies first, as code written for such a device enqueues them.
    std::ranges::sort(ready_, {}, [&](const Lane* lane) {
      return std::pair{steps_[lane->id()].kind, lane->id()};
    });
    for (Lane* lane : ready_) {
      if (!has_engine(steps_[lane->id()])) continue;
      lane->running = true;
      lane->phases = phases_of(steps_[lane->id()]);
      lane->phase = 0;
      lane->left = 1;
      timeline_.steps[lane->id()].start = now_;
      running_.push_back(lane);
    }
    return next;
  }

  [[nodiscard]] Phases phases_of(const Step& step) const {
    const Profile& profile = gpus_[step.gpu].profile;
    const Bus& bus = gpus_[step.gpu].bus;
    if (step.kind != StepKind::Launch) {
      const Path path = Bus::path_of(step);
      const Seconds setup = is_staged(path)                 ? profile.paths[path].fit.gap
                            : step.kind == StepKind::CopyIn ? costs_.setup_copy_in
                                                            : costs_.setup_copy_out;
      return {Phase{.delay = setup}, Phase{.copy = bus.copy_time(step)}};
    }
    const Seconds loads = bus.mapped_time(step.loads, Path::MappedRead);
    const Seconds stores = bus.mapped_time(step.stores, Path::MappedWrite);
    // One round's worth of loading, computing and storing happens in turn; the rest overlaps.
    const double lockstep = step.crowded ? profile.crowd_lockstep : 1;
    const double edge = step.rounds > 0 ? lockstep / std::max(1.0, step.rounds) : 0;
    const double body = 1 - edge;
    // Between loads and stores, the first round's computing stalls the one and the last's the
    // other.
    const double exposed =
        step.loads && step.stores && !step.crowded ? std::min(1.0, 2 * edge) : edge;
    return {
        Phase{.delay = costs_.setup_launch +
                       (step.loads ? costs_.first_load * step.round_trips : Seconds{})},
        Phase{.loads = edge * loads},
        Phase{.compute = exposed * step.alone},
        Phase{
            .compute = (1 - exposed) * step.alone, .loads = body * loads, .stores = body * stores},
        Phase{.stores = edge * stores},
        Phase{.delay = step.stores ? costs_.last_store : Seconds{}}};
  }

  /// Launches fill a GPU in the order that they started. Then all that moves data shares its bus.
  void set_speeds() {
    for (Gpu& gpu : gpus_) {
      gpu.demand = {};
      gpu.vacant = 1;
    }
    for (Lane* lane : running_) ask(*lane);

    inbound_busy_ = 0;
    outbound_busy_ = 0;
    for (const Gpu& gpu : gpus_) {
      inbound_busy_ += gpu.inbound_busy();
      outbound_busy_ += gpu.outbound_busy();
    }
    for (std::size_t index = 0; index < gpus_.size(); ++index) {
      const Gpu& gpu = gpus_[index];
      const Grant grant = gpu.bus.grant(
          gpu.demand, {inbound_busy_ - gpu.inbound_busy(), outbound_busy_ - gpu.outbound_busy()});
      for (Lane* lane : running_) {
        const Step& step = steps_[lane->id()];
        const Phase& phase = lane->phases[lane->phase];
        if (step.gpu != index) continue;
        if (phase.uses_bus()) lane->speed *= grant.kernels;
        if (phase.copy > Seconds{}) {
          lane->speed *= step.kind == StepKind::CopyIn ? grant.inbound : grant.outbound;
        }
      }
    }
    inbound_busy_ = std::min(1.0, inbound_busy_);
    outbound_busy_ = std::min(1.0, outbound_busy_);
  }

  /// Sets the speed that a lane would have with the bus to itself, and adds that to the demand.
  void ask(Lane& lane) {
    const Step& step = steps_[lane.id()];
    const Phase& phase = lane.phases[lane.phase];
    Gpu& gpu = gpus_[step.gpu];
    if (phase.copy > Seconds{}) {
      (step.kind == StepKind::CopyIn ? gpu.demand.inbound : gpu.demand.outbound) =
          Bus::path_of(step);
    }
    Seconds time = std::max({phase.delay, phase.copy, phase.loads / Bus::most_pressure,
                             phase.stores / Bus::most_pressure});
    if (phase.compute > Seconds{}) {
      const double taken = std::min(gpu.vacant, step.share);
      gpu.vacant -= taken;
      time = taken > 0 ? std::max(time, phase.compute * step.share / taken) : never;
    }
    lane.speed = 1 / time.count();
    if (!phase.uses_bus()) return;
    gpu.demand.loads += phase.loads / time;
    gpu.demand.stores += phase.stores / time;
  }

  /// Moves to the next start or the next end of a phase, whichever is first.
  void advance(Seconds next_start) {
    const auto time_left = [](const Lane* lane) { return Seconds{lane->left / lane->speed}; };
    Seconds span = next_start - now_;
    for (const Lane* lane : running_) span = std::min(span, time_left(lane));
    now_ = span == next_start - now_ ? next_start : now_ + span;

    Usage& usage = timeline_.usage;
    usage.inbound += span * inbound_busy_;
    usage.outbound += span * outbound_busy_;
    usage.both_ways += span * std::min(inbound_busy_, outbound_busy_);

    for (Lane* lane : running_) {
      if (time_left(lane) > span) {
        lane->left = std::max(0.0, lane->left - span.count() * lane->speed);
        if (lane->left > 0) continue;
      }
      lane->left = 1;
      do {
        ++lane->phase;
      } while (lane->phase < lane->phases.size() && lane->phases[lane->phase].empty());
      if (lane->phase == lane->phases.size()) finish(*lane);
    }
    std::erase_if(running_, [](const Lane* lane) { return !lane->running; });
  }

  void finish(Lane& lane) {
    const OperationId id = lane.id();
    const Step& step = steps_[id];
    timeline_.steps[id].end = now_;

    ++finished_;
    if (step.kind == StepKind::Launch) --gpus_[step.gpu].launches_left;

    lane.running = false;
    ++lane.head;
    lane.free_at = now_ + (wiring_.signals[id] ? costs_.signal : Seconds{});
    if (!lane.done() && engine_of(steps_[lane.id()]) != engine_of(step)) {
      lane.free_at += costs_.engine_switch;
    }
    if (step.memory == Memory::Pageable) {
      host_ = std::max(host_, now_);
      enqueue();
    }
  }

  const std::vector<Step>& steps_;
  const Overheads& costs_;
  Submission submission_;
  std::vector<Gpu> gpus_;
  Wiring wiring_;

  std::vector<Lane> lanes_;
  std::vector<Lane*> running_;  // in the order that they started
  std::vector<Lane*> ready_;
  std::vector<Seconds> enqueued_at_;
  OperationId next_to_enqueue_ = 0;
  std::size_t finished_ = 0;

  Seconds host_;
  Seconds now_{};
  double inbound_busy_ = 0;
  double outbound_busy_ = 0;
  Timeline timeline_;
};

}  // namespace

Timeline simulate(std::span<const Profile> profiles, const Outline& outline) {
  return Simulation{profiles, outline}.run();
}

}  // namespace overlap
