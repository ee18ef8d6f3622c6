#pragma once

#include <vector>

#include "strategies/pending_launch.hpp"
#include "strategies/strategy.hpp"

namespace overlap::strategies {

/// Cuts a workload into launches, gives each device a block of every task, and puts them in order.
///
/// Tasks advance together, so that a chunk goes through them all while the next is still arriving;
/// a piece that needs others comes right after the last of them. Given an order, or a budget that
/// the buffers exceed, the tasks go one after another instead.
std::vector<PendingLaunch> order_launches(const Workload& workload, BufferSet mapped,
                                          const PlanOptions& options);

}  // namespace overlap::strategies
