#include <algorithm>
#include <deque>
#include <random>

#include "plan/checker.hpp"
#include "plan/host_arrays.hpp"

namespace overlap::plan {
namespace {

std::vector<OperationId> draw_legal_order(const Plan& plan, std::uint64_t seed) {
  std::vector<std::deque<OperationId>> queues(Dependencies::of(plan.operations).streams);
  for (OperationId id = 0; id < plan.operations.size(); ++id) {
    queues[plan.operations[id].stream].push_back(id);
  }
  std::vector<bool> done(plan.operations.size());
  const auto is_ready = [&](const std::deque<OperationId>& queue) {
    return !queue.empty() && std::ranges::all_of(plan.operations[queue.front()].waits,
                                                 [&](OperationId id) { return done[id]; });
  };

  std::mt19937_64 random{seed};
  std::vector<OperationId> order;
  while (order.size() < plan.operations.size()) {
    std::ranges::shuffle(queues, random);
    auto& queue = *std::ranges::find_if(queues, is_ready);
    order.push_back(queue.front());
    done[queue.front()] = true;
    queue.pop_front();
  }
  return order;
}

void poison_all(const Arrays& arrays) {
  for (BufferId id = 0; id < arrays.buffers.size(); ++id) poison(arrays, id);
}

/// Host memory that stands in for a device's.
class Device : public HostArrays {
 public:
  Device(std::span<const Buffer> described, Bytes arena)
      : HostArrays(described), arena_(arena.count(), std::byte{poison_byte}) {
    poison_all(*this);
    if (arena) std::ranges::fill(addresses, arena_.data());
  }

 private:
  std::vector<std::byte> arena_;
};

}  // namespace

std::optional<std::string> replay_on_host(const Problem& problem, const Plan& plan,
                                          std::uint64_t seed) {
  const HostArrays owned_host{problem.buffers()};
  const Arrays& host = owned_host;
  const HostArrays visible{problem.buffers()};
  std::deque<Device> devices;
  while (devices.size() < plan.devices) devices.emplace_back(problem.buffers(), plan.arena);
  poison_all(host);
  problem.fill(host);

  for (const OperationId id : draw_legal_order(plan, seed)) {
    const auto& action = plan.operations[id].action;
    const Device& device = devices.at(plan.operations[id].device);
    if (const Copy* copy = std::get_if<Copy>(&action)) {
      const bool h2d = copy->direction == BusDirection::H2D;
      const Arrays slot = device.shifted(copy->buffer, copy->shift);
      copy_region(h2d ? slot : host, h2d ? host : slot, copy->buffer, copy->region);
      continue;
    }
    const auto& launch = std::get<Launch>(action);
    const auto home = [&](BufferId buffer) -> Arrays {
      return launch.mapped[buffer] ? host : device.shifted(buffer, launch.shift(buffer));
    };
    const Footprint footprint = problem.footprint(launch);
    poison_all(visible);
    for (const Access& read : footprint.reads) {
      copy_region(visible, home(read.buffer), read.buffer, read.region);
    }
    problem.reference(launch.piece, visible);
    for (const Access& write : footprint.writes) {
      copy_region(home(write.buffer), visible, write.buffer, write.region);
    }
  }
  return find_mismatch(problem, host, solve_on_host(problem));
}

}  // namespace overlap::plan
