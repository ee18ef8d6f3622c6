#include "overlap/strategies/planner.hpp"

#include <map>
#include <optional>
#include <utility>

#include "overlap/plan/region_map.hpp"
#include "overlap/strategies/slots.hpp"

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

/// The inputs to send whole at their first use: those that are a sliver of the input, and whose
/// share of a chunk would take longer to set up than to send.
BufferSet not_worth_splitting(const Workload& workload, std::size_t chunks) {
  constexpr Bytes smallest_share = 128_KiB;
  const Bytes sliver = Volume::of(workload.buffers()).in / 16;
  BufferSet set;
  for (BufferId id = 0; id < workload.buffers().size(); ++id) {
    set[id] = workload.buffers()[id].size() < std::min(sliver, smallest_share * chunks);
  }
  return set;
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
    Operation operation{{stream, {}}, std::move(action)};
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

class Scheduler {
 public:
  Scheduler(const Workload& workload, std::span<const Launch> launches, Bytes budget)
      : buffers_(workload.buffers()),
        sent_whole_(not_worth_splitting(workload, launches.size())),
        slots_(workload, launches, budget),
        arrived_(buffers_.size()) {}

  void add_chunk(Launch launch, const Footprint& footprint, Lanes lanes) {
    const std::size_t chunk = users_.size();
    launch.shifts = slots_.shifts(chunk, footprint);
    // All that used this chunk's slots before it.
    const std::vector<OperationId> tenants = slots_.any() && chunk >= Slots::count
                                                 ? users_[chunk - Slots::count]
                                                 : std::vector<OperationId>{};

    std::vector<OperationId> inputs = tenants;
    for (const auto& [buffer, region, traffic] : footprint.reads) {
      if (launch.mapped[buffer] || region.empty()) continue;
      if (slots_.holds(buffer)) {
        const bool copied_out = buffers_[buffer].is_output();
        const std::vector<OperationId> readers{
            tenants.begin(), copied_out || tenants.empty() ? tenants.end() : tenants.begin() + 1};
        inputs.push_back(
            builder_.add(lanes.in, Copy{Way::In, buffer, region, launch.shift(buffer)}, readers));
      } else {
        bring(buffer, region, lanes.in, inputs);
      }
    }

    std::vector<OperationId> users{builder_.add(lanes.compute, launch, inputs)};
    for (const auto& [buffer, region, traffic] : footprint.writes) {
      if (launch.mapped[buffer] || region.empty()) continue;
      users.push_back(builder_.add(lanes.out, Copy{Way::Out, buffer, region, launch.shift(buffer)},
                                   {users[0]}));
    }
    users_.push_back(std::move(users));
  }

  Plan finish() && { return {users_.size(), std::move(builder_).finish(), slots_.device_sizes()}; }

 private:
  /// Copies what is missing of a region, and lists all the copies that it depends on.
  void bring(BufferId buffer, Region region, std::size_t stream, std::vector<OperationId>& copies) {
    RegionMap<OperationId>& arrived = arrived_.at(buffer);
    for (const Region gap : arrived.gaps(sent_whole_[buffer] ? buffers_[buffer].whole() : region)) {
      arrived.assign(gap, builder_.add(stream, Copy{Way::In, buffer, gap}));
    }
    arrived.visit(region, [&](Region, std::optional<OperationId> copy) {
      if (copy) copies.push_back(*copy);
    });
  }

  std::span<const Buffer> buffers_;
  BufferSet sent_whole_;
  Slots slots_;
  Builder builder_;
  std::vector<RegionMap<OperationId>> arrived_;
  std::vector<std::vector<OperationId>> users_;  // each chunk's launch, then its copies out
};

}  // namespace

Plan schedule(const Workload& workload, std::span<const Launch> launches, std::size_t streams,
              Bytes budget) {
  Scheduler scheduler{workload, launches, budget};
  for (std::size_t chunk = 0; chunk < launches.size(); ++chunk) {
    scheduler.add_chunk(launches[chunk], workload.footprint(launches[chunk]),
                        lanes_for(chunk, launches.size() == 1 ? 1 : streams));
  }
  return std::move(scheduler).finish();
}

}  // namespace overlap
