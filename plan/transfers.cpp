#include "plan/transfers.hpp"

#include <algorithm>
#include <map>

#include "plan/region_map.hpp"

namespace overlap::plan {
namespace {

/// What an operation takes from host memory, or puts there.
std::vector<Access> on_host(const Workload& workload, const Operation& operation,
                            BusDirection direction) {
  if (const Copy* copy = std::get_if<Copy>(&operation.action)) {
    if (copy->direction != direction) return {};
    return {{copy->buffer, copy->region}};
  }
  const auto& launch = std::get<Launch>(operation.action);
  Footprint footprint = workload.footprint(launch);
  std::vector<Access>& accesses =
      direction == BusDirection::H2D ? footprint.reads : footprint.writes;
  std::erase_if(accesses, [&](const Access& access) {
    return !launch.mapped[access.buffer] || workload.buffers()[access.buffer].never_crosses();
  });
  return std::move(accesses);
}

}  // namespace

std::vector<Transfer> transfers_of(const Workload& workload, const Plan& plan,
                                   BusDirection direction) {
  const bool h2d = direction == BusDirection::H2D;
  const std::size_t count = plan.operations.size();
  std::vector<Transfer> transfers;
  std::map<std::pair<std::size_t, BufferId>, RegionMap<bool>> sent;  // by device and buffer
  for (std::size_t i = 0; i < count; ++i) {
    const OperationId id = h2d ? i : count - 1 - i;
    const Operation& operation = plan.operations[id];
    for (const auto& [buffer, region, traffic] : on_host(workload, operation, direction)) {
      const Buffer& described = workload.buffers()[buffer];
      if (h2d ? !described.is_input() : !described.is_output()) continue;
      RegionMap<bool>& earlier = sent[{h2d ? operation.device : 0, buffer}];
      for (const Region gap : earlier.gaps(region)) transfers.push_back({id, buffer, gap});
      earlier.assign(region, true);
    }
  }
  if (!h2d) std::ranges::reverse(transfers);
  return transfers;
}

Plan part_on(const Plan& plan, std::size_t device) {
  Plan part{plan.chunks, {}, plan.device_sizes, plan.arena, 1, plan.scratch};
  std::map<OperationId, OperationId> ids;
  for (OperationId id = 0; id < plan.operations.size(); ++id) {
    if (plan.operations[id].device != device) continue;
    ids[id] = part.operations.size();
    Operation& operation = part.operations.emplace_back(plan.operations[id]);
    operation.device = 0;
    for (OperationId& awaited : operation.waits) awaited = ids.at(awaited);
  }
  return part;
}

}  // namespace overlap::plan
