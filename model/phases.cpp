#include "model/phases.hpp"

#include <algorithm>

namespace overlap::model {
namespace {

/// The fewest blocks per SM that count as high occupancy.
constexpr double least_high_occupancy = 4;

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

/// A launch starts with its warps in lockstep: all load while the SMs idle, and then all compute
/// while the bus idles. If one of the two takes far longer, warps queue for it and spread out at
/// once. This is the overlap lost otherwise: all of it with 1 ms of each, and none with 1 and 1.5.
/// Only the first wave pays it.
Seconds initial_lockstep_cost(Seconds on_bus, Seconds compute) {
  const auto [less, more] = std::minmax(on_bus, compute);
  return std::max(Seconds{}, less - 2 * (more - less));
}

/// Later waves stay in lockstep at low occupancy. At high occupancy they do only if blocks end with
/// loads by a few warps, for which the others wait at a barrier: see `Footprint::narrow_batches`.
/// That leaves the bus idle, which costs nothing if compute or the stores take longer anyway.
Seconds lasting_lockstep_cost(const Step& step, const Phase& body, double lockstep_loss,
                              const Bus& bus) {
  const auto [less, more] = std::minmax(body.loads, body.compute);
  if (less <= Seconds{}) return {};
  const double lasting =
      step.high_occupancy ? std::clamp((step.narrow_batches - 0.5) / 2, 0.0, 1.0) : 1;
  const Seconds idle = lockstep_loss * lasting * less * (less / more);
  const Seconds anyway = std::max(body.compute, bus.mixed_time(body.loads, body.stores));
  return std::max(Seconds{}, body.loads + idle - anyway);
}

/// Loads, compute and stores overlap, but for a head and a tail of at most one wave each.
Phases launch_phases(const Step& step, const Profile& profile, const Overheads& costs,
                     const Bus& bus, Seconds stall) {
  // Blocks in lockstep can share the fetch of a line. Partly idle warps put them out of step.
  const Seconds queued = profile.line_queue * step.queued_lines * (1 + step.narrow_batches);
  const Seconds loads = bus.mapped_time(step.loads, Path::MappedRead) + queued;
  const Seconds compute = step.alone;
  const Seconds stores = bus.mapped_time(step.stores, Path::MappedWrite);
  Phase body{.compute = compute, .loads = loads, .stores = stores};

  const double wave = step.waves > 0 ? 1 / std::max(1.0, step.waves) : 0;
  // An SM favours its oldest block, so its blocks finish one by one. This is one block's share.
  const double block = step.blocks_per_sm > 0
                           ? std::min(wave, 1 / step.blocks_per_sm)
                           : wave / (step.high_occupancy ? least_high_occupancy : 1);
  // A wave's blocks share the bus, so none has its loads until most of them have arrived.
  const double lockstep =
      step.high_occupancy ? profile.high_occupancy_lockstep : profile.low_occupancy_lockstep;
  const Seconds stagger = (1 - lockstep) * wave * loads;

  Phase first_loads{.loads = take(body.loads, lockstep * wave * loads)};
  Phase first_block;
  if (step.stores) first_block.compute = take(body.compute, lockstep * block * compute);
  first_block.loads = take(body.loads, std::min(stagger, first_block.compute));

  // On average, half of the last blocks' stores are still to go when the last block has computed.
  Phase last_stores{.stores = take(body.stores, block * stores / 2)};
  Phase last_wave;
  if (step.loads) {
    last_wave.compute = take(body.compute, std::max(wave * compute - stagger, block * compute));
    last_wave.stores = take(body.stores, wave * stores - stagger - last_stores.stores);
  }

  // Stores that keep the bus busy for longer tip the balance away from compute.
  const Seconds first = std::min(initial_lockstep_cost(loads, compute),
                                 initial_lockstep_cost(bus.mixed_time(loads, stores), compute));
  const Seconds in_lockstep =
      lockstep * wave * first + lasting_lockstep_cost(step, body, profile.lockstep_loss, bus);
  const Seconds stalled = std::min({in_lockstep, body.loads, body.compute});
  first_loads.loads += take(body.loads, stalled);
  last_wave.compute += take(body.compute, stalled);

  // Other launches can use a delay, but not this: it takes its time from them too.
  body.compute += stall;
  if (step.loads) body.loads += stall;
  if (step.stores) body.stores += stall;

  // The next wave's loads wait behind this wave's stores, so no more than those can pile up.
  if (step.loads && wave > 0) {
    body.backlog = last_wave.backlog = last_stores.backlog = wave * stores;
  }

  // From the first batch on, the bus has loads to carry, and they hide the waits for later ones.
  first_loads.delay = costs.first_load * (step.load_batches - 1);
  const Seconds trips = step.loads ? costs.first_load * step.round_trips : Seconds{};
  return {Phase{.delay = costs.setup_launch + trips},
          first_loads,
          first_block,
          body,
          last_wave,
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
