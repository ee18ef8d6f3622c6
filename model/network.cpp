#include "model/network.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "plan/region_map.hpp"

namespace overlap::model {
namespace {

/// What an operation takes from host memory, or puts there.
std::vector<Access> on_host(const Workload& workload, const plan::Operation& operation,
                            plan::BusDirection direction) {
  if (const plan::Copy* copy = std::get_if<plan::Copy>(&operation.action)) {
    if (copy->direction != direction) return {};
    return {{copy->buffer, copy->region}};
  }
  const auto& launch = std::get<Launch>(operation.action);
  Footprint footprint = workload.footprint(launch);
  std::vector<Access>& accesses =
      direction == plan::BusDirection::H2D ? footprint.reads : footprint.writes;
  std::erase_if(accesses, [&](const Access& access) { return !launch.mapped[access.buffer]; });
  return std::move(accesses);
}

/// For each operation, the bytes that the network carries for it. Each goes once: an input for the
/// first that needs it, and an output for the last that delivers it.
std::vector<Bytes> carried(const Workload& workload, const plan::Plan& plan,
                           plan::BusDirection direction) {
  const std::size_t count = plan.operations.size();
  std::vector<Bytes> bytes(count);
  std::vector<plan::RegionMap<bool>> sent(workload.buffers().size());
  for (std::size_t i = 0; i < count; ++i) {
    const plan::OperationId id = direction == plan::BusDirection::H2D ? i : count - 1 - i;
    for (const auto& [buffer, region, traffic] :
         on_host(workload, plan.operations[id], direction)) {
      const Buffer& described = workload.buffers()[buffer];
      if (direction == plan::BusDirection::H2D ? !described.is_input() : !described.is_output())
        continue;
      for (const Region gap : sent[buffer].gaps(region)) bytes[id] += gap.size();
      sent[buffer].assign(region, true);
    }
  }
  return bytes;
}

}  // namespace

Timeline simulate_behind(const Network& network, std::span<const Profile> profiles,
                         const Workload& workload, const plan::Plan& plan, Outline outline) {
  const std::vector<Bytes> inputs = carried(workload, plan, plan::BusDirection::H2D);
  Bytes arrived;
  for (plan::OperationId id = 0; id < inputs.size(); ++id) {
    arrived += inputs[id];
    outline.steps[id].not_before = network.latency + arrived / network.rate;
  }
  Timeline timeline = simulate(profiles, outline);

  const std::vector<Bytes> outputs = carried(workload, plan, plan::BusDirection::D2H);
  std::vector<std::pair<Seconds, Bytes>> results;
  Bytes returned;
  for (plan::OperationId id = 0; id < outputs.size(); ++id) {
    results.emplace_back(timeline.steps[id].end, outputs[id]);
    returned += outputs[id];
  }
  std::ranges::sort(results);
  Seconds link_free{};
  for (const auto& [ready, bytes] : results) {
    link_free = std::max(link_free, ready) + bytes / network.rate;
  }
  timeline.total = std::max(timeline.total, link_free) + network.latency;
  timeline.usage.network = std::max(arrived, returned) / network.rate + 2 * network.latency;
  return timeline;
}

}  // namespace overlap::model
