#include "overlap/strategies/planner.hpp"

#include <map>
#include <optional>
#include <utility>

#include "overlap/plan/region_map.hpp"

namespace overlap {
namespace {

struct Lanes {
  std::size_t in;
  std::size_t compute;
  std::size_t out;
};

Lanes lanes_for(std::size_t chunk, std::size_t streams) {
  if (streams < 3) return {chunk % streams, chunk % streams, chunk % streams};
  return {0, 2 + chunk % (streams - 2), 1};
}

/// Appends operations, and leaves out the waits that stream order already implies.
class Builder {
 public:
  OperationId add(std::size_t stream, std::variant<Copy, Launch> action,
                  const std::vector<OperationId>& after = {}) {
    std::map<std::size_t, OperationId> latest;
    for (const OperationId id : after) {
      OperationId& known = latest[operations_[id].stream];
      known = std::max(known, id);
    }
    Operation operation{{stream, {}}, action};
    for (const auto& [other, id] : latest) {
      OperationId& covered = covered_[{stream, other}];
      if (other == stream || id < covered) continue;
      operation.waits.push_back(id);
      covered = id + 1;
    }
    operations_.push_back(std::move(operation));
    return operations_.size() - 1;
  }

  std::vector<Operation> finish() && { return std::move(operations_); }

 private:
  std::vector<Operation> operations_;
  /// For a stream and another, the first operation of the other that it has not waited for.
  std::map<std::pair<std::size_t, std::size_t>, OperationId> covered_;
};

}  // namespace

Plan schedule(const Workload& workload, std::span<const Launch> launches, std::size_t streams) {
  Builder builder;
  std::vector<RegionMap<OperationId>> arrived(workload.buffers().size());

  for (std::size_t chunk = 0; chunk < launches.size(); ++chunk) {
    const Launch& launch = launches[chunk];
    const Lanes lanes = lanes_for(chunk, launches.size() == 1 ? 1 : streams);
    const Footprint footprint = workload.footprint(launch);

    std::vector<OperationId> inputs;
    for (const auto& [buffer, region, traffic] : footprint.reads) {
      if (launch.mapped[buffer]) continue;
      for (const Region gap : arrived.at(buffer).gaps(region)) {
        arrived[buffer].assign(gap, builder.add(lanes.in, Copy{Way::In, buffer, gap}));
      }
      arrived[buffer].visit(region, [&](Region, std::optional<OperationId> copy) {
        if (copy) inputs.push_back(*copy);
      });
    }

    const OperationId kernel = builder.add(lanes.compute, launch, inputs);

    for (const auto& [buffer, region, traffic] : footprint.writes) {
      if (launch.mapped[buffer] || region.empty()) continue;
      builder.add(lanes.out, Copy{Way::Out, buffer, region}, {kernel});
    }
  }
  return {launches.size(), std::move(builder).finish()};
}

}  // namespace overlap
