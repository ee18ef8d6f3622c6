#pragma once

#include <vector>

#include "overlap/strategies/strategy.hpp"
#include "overlap/strategies/turn.hpp"

namespace overlap {

/// Cuts a workload into launches, gives each device a block of every task, and puts them in order.
///
/// Tasks advance together, so that a chunk goes through them all while the next is still arriving;
/// a piece that needs others comes right after the last of them. Given an order, or a budget that
/// the buffers exceed, the tasks go one after another instead.
std::vector<Turn> order_turns(const Workload& workload, BufferSet mapped,
                              const PlanOptions& options);

}  // namespace overlap
