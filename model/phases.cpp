#include "model/phases.hpp"

#include <algorithm>

namespace overlap::model {
namespace {

/// The fewest blocks on a multiprocessor that make a crowd.
constexpr double least_crowd = 4;

/// Takes up to `wanted` out of `left`.
Seconds take(Seconds& left, Seconds wanted) {
  const Seconds taken = std::clamp(wanted, Seconds{}, left);
  left -= taken;
  return taken;
}

Phases copy_phases(const Step& step, const Profile& profile, const Overheads& costs,
                   const Bus& bus) {
  const Path path = Bus::path_of(step);
  const Seconds setup = is_staged(path)              ? profile.paths[path].fit.gap
                        : step.kind == StepKind::H2D ? costs.setup_h2d
                                                     : costs.setup_d2h;
  return {Phase{.delay = setup, .queues = true}, Phase{.copy = bus.copy_time(step)}};
}

/// Loads and compute that nearly balance form a convoy: for a while, all blocks want the same. The
/// one in which a launch starts breaks up, so it costs only one round's share of this.
Seconds first_convoy(Seconds on_bus, Seconds compute) {
  const auto [less, more] = std::minmax(on_bus, compute);
  return std::max(Seconds{}, less - 2 * (more - less));
}

/// Convoys last where blocks cannot fall out of step, or where narrow batches gather them again.
/// They leave the bus idle, which costs nothing if compute or the stores take longer anyway.
Seconds lasting_convoys(const Step& step, const Phase& body, double lockstep_loss, const Bus& bus) {
  const auto [less, more] = std::minmax(body.loads, body.compute);
  if (less <= Seconds{}) return {};
  const double lasting =
      step.high_occupancy ? std::clamp((step.narrow_batches - 0.5) / 2, 0.0, 1.0) : 1;
  const Seconds idle = lockstep_loss * lasting * less * (less / more);
  const Seconds anyway = std::max(body.compute, bus.mixed_time(body.loads, body.stores));
  return std::max(Seconds{}, body.loads + idle - anyway);
}

/// Loads, compute and stores overlap, but for a head and a tail of at most one round each.
Phases launch_phases(const Step& step, const Profile& profile, const Overheads& costs,
                     const Bus& bus, Seconds stall) {
  // Blocks in step can share the fetch of a line. Narrow batches spread them out.
  const Seconds queued = profile.line_queue * step.queued_lines * (1 + step.narrow_batches);
  const Seconds loads = bus.mapped_time(step.loads, Path::MappedRead) + queued;
  const Seconds compute = step.alone;
  const Seconds stores = bus.mapped_time(step.stores, Path::MappedWrite);
  Phase body{.compute = compute, .loads = loads, .stores = stores};

  const double round = step.waves > 0 ? 1 / std::max(1.0, step.waves) : 0;
  // A multiprocessor favours its oldest block, so compute ends a layer of blocks at a time.
  const double layer = step.blocks_per_sm > 0 ? std::min(round, 1 / step.blocks_per_sm)
                                              : round / (step.high_occupancy ? least_crowd : 1);
  // A round's blocks share the bus, so none has its loads until most of them have arrived.
  const double lockstep =
      step.high_occupancy ? profile.high_occupancy_lockstep : profile.low_occupancy_lockstep;
  const Seconds stagger = (1 - lockstep) * round * loads;

  Phase first_loads{.loads = take(body.loads, lockstep * round * loads)};
  Phase first_layer;
  if (step.stores) first_layer.compute = take(body.compute, lockstep * layer * compute);
  first_layer.loads = take(body.loads, std::min(stagger, first_layer.compute));

  // On average, half of the last layer's stores are still to go when the last block has computed.
  Phase last_stores{.stores = take(body.stores, layer * stores / 2)};
  Phase last_round;
  if (step.loads) {
    last_round.compute = take(body.compute, std::max(round * compute - stagger, layer * compute));
    last_round.stores = take(body.stores, round * stores - stagger - last_stores.stores);
  }

  // Stores that keep the bus busy for longer tip the balance away from compute.
  const Seconds first =
      std::min(first_convoy(loads, compute), first_convoy(bus.mixed_time(loads, stores), compute));
  const Seconds convoys =
      lockstep * round * first + lasting_convoys(step, body, profile.lockstep_loss, bus);
  const Seconds stalled = std::min({convoys, body.loads, body.compute});
  first_loads.loads += take(body.loads, stalled);
  last_round.compute += take(body.compute, stalled);

  // Other launches can use a delay, but not this: it takes its time from them too.
  body.compute += stall;
  if (step.loads) body.loads += stall;
  if (step.stores) body.stores += stall;

  // The next round's loads wait behind this round's stores, so no more than those can pile up.
  if (step.loads && round > 0) {
    body.backlog = last_round.backlog = last_stores.backlog = round * stores;
  }

  // From the first batch on, the bus has loads to carry, and they hide the waits for later ones.
  first_loads.delay = costs.first_load * (step.load_batches - 1);
  const Seconds trips = step.loads ? costs.first_load * step.round_trips : Seconds{};
  return {Phase{.delay = costs.setup_launch + trips},
          first_loads,
          first_layer,
          body,
          last_round,
          last_stores,
          Phase{.delay = step.stores ? costs.last_store : Seconds{}}};
}

}  // namespace

Phases phases_of(const Step& step, const Profile& profile, const Overheads& costs, const Bus& bus,
                 bool beside_launches) {
  if (step.kind != StepKind::Launch) return copy_phases(step, profile, costs, bus);
  return launch_phases(step, profile, costs, bus,
                       beside_launches ? profile.launch_stall : Seconds{});
}

}  // namespace overlap::model
