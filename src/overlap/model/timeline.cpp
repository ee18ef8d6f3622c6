#include "overlap/model/timeline.hpp"

#include <algorithm>
#include <optional>

#include "overlap/model/crowding.hpp"
#include "overlap/model/host_thread.hpp"
#include "overlap/model/multiprocessors.hpp"
#include "overlap/model/phases.hpp"

namespace overlap {
namespace {

/// One stream, and the step at its head.
struct Lane {
  std::vector<OperationId> queue;
  std::size_t head = 0;
  Seconds free_at{};  // when it can take its next step

  bool running = false;
  Phases phases;
  std::size_t phase = 0;
  double left = 1;       // of the phase
  double speed = 0;      // in phases a second
  Seconds blocks_end{};  // the soonest, by where they landed
  double pressure = 1;   // of its stores on a copy in

  [[nodiscard]] bool done() const { return head == queue.size(); }
  [[nodiscard]] OperationId id() const { return queue[head]; }
  [[nodiscard]] const Phase& now() const { return phases[phase]; }

  /// The last phase of a launch also waits for any blocks that are still queued.
  void next_phase(Seconds time) {
    do {
      if (++phase + 1 == phases.size())
        phases[phase].delay += std::max(Seconds{}, blocks_end - time);
    } while (phase < phases.size() && phases[phase].empty());
  }
};

/// A GPU and its link.
struct Gpu {
  const Profile& profile;
  Bus bus;
  std::size_t launches_left = 0;
  Multiprocessors multiprocessors;
  // At this moment.
  Demand demand;
  Supply cores;
  Supply turns;  // to store in, which paced launches share

  /// Gives a launch what is left of its share, and returns its speed.
  double admit(const Step& launch) {
    const double working = launch.share * (1 - launch.idle);
    const double waiting = launch.idle > 0 ? launch.share : 0;
    const double speed = std::min(cores.covers(working), turns.covers(waiting));
    cores.take(speed * working);
    turns.take(speed * waiting);
    return speed;
  }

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
        traffic_(outline.traffic()),
        costs_(profiles.front().overheads(outline.submission)),
        wiring_(Wiring::of(steps_)),
        host_(profiles.front(), outline, wiring_),
        lanes_(wiring_.streams) {
    timeline_.steps.assign(steps_.size(), {never, never});
    for (std::size_t index = 0, count = outline.gpus(); index < count; ++index) {
      const Profile& profile = profiles[std::min(index, profiles.size() - 1)];
      gpus_.push_back({profile, {profile, traffic_, outline.in_place}});
    }
    for (OperationId id = 0; id < steps_.size(); ++id) {
      lanes_[steps_[id].stream].queue.push_back(id);
      if (steps_[id].kind == StepKind::Launch) ++gpus_[steps_[id].gpu].launches_left;
    }
  }

  Timeline run() && {
    Seconds next_call = host_.enqueue(now_, timeline_.steps);
    while (finished_ < steps_.size()) {
      const Seconds next_start = start_ready_steps();
      set_speeds();
      advance(std::min(next_start, next_call));
      next_call = host_.enqueue(now_, timeline_.steps);
    }
    timeline_.total = host_.synchronize(timeline_.steps);
    timeline_.usage.host = host_.time_in_calls();
    return std::move(timeline_);
  }

 private:
  /// A tiny or embedded copy in goes to the compute engine, and nothing after it need wait for that
  /// to drain.
  [[nodiscard]] bool switches_engine(OperationId from, OperationId to) const {
    const auto is_tiny = [&](const Step& step) {
      return step.kind == StepKind::CopyIn &&
             step.bytes <= gpus_[step.gpu].profile.inline_copy_limit;
    };
    if (is_tiny(steps_[from]) || host_.embedded(from)) return false;
    return steps_[from].kind != (is_tiny(steps_[to]) ? StepKind::Launch : steps_[to].kind);
  }

  [[nodiscard]] Seconds ready_at(const Lane& lane) const {
    const Step& step = steps_[lane.id()];
    Seconds ready = std::max({lane.free_at, host_.enqueued_at(lane.id()), step.not_before});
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
        gpus_[step.gpu].launches_left > 0 && !host_.is_held()) {
      return false;
    }
    return std::ranges::none_of(running_, [&](const Lane* other) {
      const Step& busy = steps_[other->id()];
      return busy.gpu == step.gpu && busy.kind != StepKind::Launch &&
             (busy.kind == step.kind || device_class != DeviceClass::TwoEngines);
    });
  }

  [[nodiscard]] bool runs_a_launch(std::size_t gpu) const {
    return std::ranges::any_of(running_, [&](const Lane* lane) {
      const Step& busy = steps_[lane->id()];
      return busy.gpu == gpu && busy.kind == StepKind::Launch;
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
      const Step& step = steps_[lane->id()];
      if (!has_engine(step)) continue;
      lane->running = true;
      Gpu& gpu = gpus_[step.gpu];
      lane->phases = phases_of(step, gpu.profile, costs_, gpu.bus, runs_a_launch(step.gpu));
      lane->blocks_end = gpu.multiprocessors.place(step, now_ + costs_.setup_launch);
      lane->pressure = gpu.profile.pressure_of(step.stores, traffic_);
      lane->phase = 0;
      lane->left = 1;
      timeline_.steps[lane->id()].start = now_;
      running_.push_back(lane);
    }
    return next;
  }

  /// Launches fill a GPU in the order that they started. Then all that moves data shares its bus.
  void set_speeds() {
    for (Gpu& gpu : gpus_) {
      gpu.demand = {.backlog = Seconds{}};
      gpu.cores = gpu.turns = Supply{};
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
      const Neighbours others{inbound_busy_ - gpu.inbound_busy(),
                              outbound_busy_ - gpu.outbound_busy()};
      deal_out(index, gpu.bus.grant(gpu.demand, others));
    }
    inbound_busy_ = std::min(1.0, inbound_busy_);
    outbound_busy_ = std::min(1.0, outbound_busy_);
  }

  /// Sets the speed that a lane would have with the bus to itself, and adds that to the demand.
  void ask(Lane& lane) {
    const Step& step = steps_[lane.id()];
    const Phase& phase = lane.now();
    Gpu& gpu = gpus_[step.gpu];
    if (phase.copy > Seconds{}) {
      (step.kind == StepKind::CopyIn ? gpu.demand.inbound : gpu.demand.outbound) =
          Bus::path_of(step);
    }
    Seconds time = std::max({phase.delay, phase.copy, phase.loads / Bus::most_pressure,
                             phase.stores / Bus::most_pressure});
    if (phase.compute > Seconds{}) {
      const double got = gpu.admit(step);
      time = got > 0 ? std::max(time, phase.compute / got) : never;
    }
    lane.speed = 1 / time.count();
    if (!phase.uses_bus()) return;
    // Once the launches before it press on a path as hard as any can, it has to wait for them.
    const double loads = phase.loads / time;
    const double stores = phase.stores / time;
    const double got = std::min(Supply{Bus::most_pressure - gpu.demand.loads}.covers(loads),
                                Supply{Bus::most_pressure - gpu.demand.stores}.covers(stores));
    lane.speed *= got;
    gpu.demand.loads += got * loads;
    gpu.demand.stores += got * stores;
    gpu.demand.misalignment += got * stores * (lane.pressure - 1);
    if (stores > 0) gpu.demand.backlog += phase.backlog;
  }

  /// Slows a GPU's lanes to what its bus grants. The launches' part goes to the oldest first.
  void deal_out(std::size_t gpu, const Grant& grant) {
    const Demand& demand = gpus_[gpu].demand;
    Supply mapped{grant.kernels * (demand.loads + demand.stores)};
    Supply inbound;
    Supply outbound;
    // Loads go the other way, so older launches' stores slow them but cannot stop them.
    Supply trickle{gpus_[gpu].profile.kept(Path::MappedRead, Path::MappedWrite)};
    for (Lane* lane : running_) {
      const Step& step = steps_[lane->id()];
      const Phase& phase = lane->now();
      if (step.gpu != gpu) continue;
      if (phase.queues) {
        lane->speed = 1 / (phase.delay + grant.queueing).count();
      } else if (phase.copy > Seconds{}) {
        lane->speed *= step.kind == StepKind::CopyIn ? grant.inbound : grant.outbound;
      } else if (phase.uses_bus()) {
        const double loads = phase.loads.count() * lane->speed;
        const double stores = phase.stores.count() * lane->speed;
        const double room =
            std::max(mapped.covers(loads + stores), stores > 0 ? 0 : trickle.covers(loads));
        const double got = std::min({room, inbound.covers(loads), outbound.covers(stores)});
        trickle.take(got * loads);
        mapped.take(got * (loads + stores));
        inbound.take(got * loads);
        outbound.take(got * stores);
        lane->speed *= got;
      }
    }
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
      lane->next_phase(now_);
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
    if (!lane.done() && switches_engine(id, lane.id())) {
      lane.free_at += costs_.engine_switch;
    }
  }

  const std::vector<Step>& steps_;
  Volume traffic_;
  const Overheads& costs_;
  std::vector<Gpu> gpus_;
  Wiring wiring_;
  HostThread host_;

  std::vector<Lane> lanes_;
  std::vector<Lane*> running_;  // in the order that they started
  std::vector<Lane*> ready_;
  std::size_t finished_ = 0;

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
