#pragma once

#include <vector>

#include "plan/plan.hpp"

// A plan whose host has the data only by way of a network.

namespace overlap::plan {

/// A region that must have arrived before an operation starts, or can leave once it has ended.
struct Transfer {
  OperationId operation = 0;
  BufferId buffer = 0;
  Region region;
};

/// The inputs or the outputs, in plan order. Each byte goes once: an input to each device for the
/// first operation that needs it there, and an output after the last that delivers it.
std::vector<Transfer> transfers_of(const Workload& workload, const Plan& plan,
                                   BusDirection direction);

/// The operations of one of the devices that a lone kernel is split over, as a plan of their own.
Plan part_on(const Plan& plan, std::size_t device);

/// Holds a run's operations back until their inputs have arrived.
class Gate {
 public:
  virtual ~Gate() = default;

  /// Moves data for a moment. Whoever waits must call it all the while.
  virtual void poll() = 0;
  /// Both are called in plan order.
  virtual bool may_start(OperationId id) = 0;
  virtual void has_ended(OperationId id) = 0;
};

}  // namespace overlap::plan
