#include "strategies/planner.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "strategies/builder.hpp"
#include "strategies/layout.hpp"
#include "strategies/lookahead.hpp"
#include "strategies/replica.hpp"

namespace overlap::strategies {
namespace {

using Waits = Replica::Waits;

/// The inputs to send whole at their first use: those that are a sliver of the input, and whose
/// share of a chunk would take longer to set up than to send.
BufferSet not_worth_splitting(const Workload& workload, std::span<const PendingLaunch> launches,
                              std::size_t chunks) {
  constexpr Bytes smallest_share = 128_KiB;
  const Bytes sliver = Volume::of(workload.buffers()).in / 16;
  BufferSet set;
  for (BufferId id = 0; id < workload.buffers().size(); ++id) {
    const Buffer& buffer = workload.buffers()[id];
    set[id] = buffer.is_input() && buffer.size() < std::min(sliver, smallest_share * chunks);
  }
  if (workload.tasks() == 1) return set;
  // Sent ahead of its time, a part that a task overwrites would cross for nothing.
  for (const PendingLaunch& pending : launches) {
    for (const Access& write : pending.footprint.writes) set.reset(write.buffer);
  }
  return set;
}

struct Device {
  std::size_t index = 0;
  std::vector<Replica> replicas;
  BufferSet placed;
  /// For each launch so far: itself, and then the copies that empty its slots.
  std::vector<Waits> launches;
  std::size_t launch_stream = 0;   // which of the streams that take turns is in use
  plan::RegionMap<Waits> vacated;  // who last used each part of the arena
};

class Scheduler {
 public:
  Scheduler(const Workload& workload, const Layout& layout, std::size_t devices,
            std::size_t streams, BufferSet sent_whole)
      : buffers_(workload.buffers()),
        layout_(layout),
        streams_(streams),
        rewrites_(workload.tasks() > 1),
        sent_whole_(sent_whole),
        host_(buffers_.size()) {
    for (BufferId id = 0; id < buffers_.size(); ++id) {
      if (buffers_[id].is_input()) host_[id].validate(buffers_[id].whole());
    }
    while (devices_.size() < devices) {
      devices_.push_back({devices_.size(), std::vector<Replica>(buffers_.size())});
    }
  }

  void add(const PendingLaunch& pending, const LaterUses& later) {
    task_ = pending.task;
    Device& device = devices_[pending.device];
    if (!pending.on_host) allocate(device, pending, later);
    if (!device.launches.empty() && !continues(device, pending)) ++device.launch_stream;

    Waits waits = slot_users(device);
    for (const Access& read : pending.footprint.reads) fetch(device, pending.launch, read, waits);
    for (const Access& write : pending.footprint.writes) {
      if (accumulates(write.buffer)) {
        clear(device, write, waits);
      } else {
        replica(device, pending.launch, write).before_writing(write.region, waits);
      }
    }
    const std::size_t stream = stream_of(device, std::nullopt);
    const plan::OperationId launch = builder_.add(
        {{stream, std::move(waits)}, pending.launch, task_, device.index, pending.on_host});
    for (const Access& read : pending.footprint.reads) {
      if (rewrites_) replica(device, pending.launch, read).read(read.region, launch, stream);
    }
    for (const Access& write : pending.footprint.writes) {
      if (accumulates(write.buffer)) {
        device.replicas[write.buffer].read(write.region, launch, stream);  // adds need no order
        continue;
      }
      host_.at(write.buffer).invalidate(write.region);
      for (Device& each : devices_) each.replicas[write.buffer].invalidate(write.region);
      replica(device, pending.launch, write).written(write.region, launch);
    }

    device.launches.push_back({launch});
    for (const auto& [id, region, traffic] : later.results) {
      if (pending.launch.mapped[id]) continue;
      device.launches.back().push_back(
          copy(device, {plan::BusDirection::D2H, id, region, pending.launch.shift(id)}));
    }
  }

  std::vector<plan::Operation> finish() && { return std::move(builder_).finish(); }

 private:
  /// For copies one way, or else for launches.
  [[nodiscard]] std::size_t stream_of(const Device& device,
                                      std::optional<plan::BusDirection> direction) const {
    const std::size_t first = device.index * streams_;
    if (streams_ < 3) return first + device.launch_stream % streams_;
    return first + (!direction ? 2 + device.launch_stream % (streams_ - 2)
                    : *direction == plan::BusDirection::H2D ? 0
                                                            : 1);
  }

  [[nodiscard]] bool accumulates(BufferId id) const {
    return id < buffers_.size() && buffers_[id].writes == Writes::Accumulated;
  }

  /// Before the first launch that adds to a buffer.
  void clear(Device& device, const Access& write, Waits& waits) {
    Replica& there = device.replicas[write.buffer];
    for (const Region gap : there.missing(write.region))
      copy(device, {plan::BusDirection::H2D, write.buffer, gap});
    there.before_reading(write.region, waits);
  }

  Replica& replica(Device& device, const Launch& launch, const Access& access) {
    return (launch.mapped[access.buffer] ? host_ : device.replicas).at(access.buffer);
  }

  /// A launch that reads what the last one wrote follows it on its stream, which saves an event.
  bool continues(Device& device, const PendingLaunch& pending) {
    if (!rewrites_) return false;
    Waits feeders;
    for (const Access& read : pending.footprint.reads) {
      replica(device, pending.launch, read).before_reading(read.region, builder_, feeders);
    }
    return std::ranges::count(feeders, device.launches.back().front()) > 0;
  }

  /// All that used the next launch's slots before it.
  [[nodiscard]] Waits slot_users(const Device& device) const {
    const std::size_t count = device.launches.size();
    return layout_.in_slots.any() && count >= layout_.slots ? device.launches[count - layout_.slots]
                                                            : Waits{};
  }

  /// Evicts what must make room for a launch, and gives its buffers their places.
  void allocate(Device& device, const PendingLaunch& pending, const LaterUses& later) {
    for (const auto& [id, region, traffic] : later.still_needed) {
      for (const Region gap : host_[id].missing(region)) save(device, id, gap);
    }
    BufferSet& placed = device.placed;
    for (BufferId id = 0; id < buffers_.size(); ++id) {
      if (!pending.evicts[id] || !placed[id]) continue;
      Waits users;
      device.replicas[id].before_writing(buffers_[id].whole(), users);
      device.vacated.assign(extent(id, device.replicas[id].shift()), builder_.latest(users));
      device.replicas[id] = {};
      placed.reset(id);
    }
    for (const auto* accesses : {&pending.footprint.reads, &pending.footprint.writes}) {
      for (const auto& [id, region, traffic] : *accesses) {
        if (pending.launch.mapped[id] || placed[id]) continue;
        Waits fence;
        device.vacated.visit(extent(id, pending.launch.shift(id)), [&](Region, const auto& users) {
          if (users) fence.insert(fence.end(), users->begin(), users->end());
        });
        device.replicas.at(id) = {pending.launch.shift(id), std::move(fence)};
        placed.set(id);
      }
    }
  }

  [[nodiscard]] Region extent(BufferId id, std::ptrdiff_t shift) const {
    if (!layout_.arena) return {};
    const auto start = static_cast<std::size_t>(-shift);
    return {{0, 1}, {start, start + layout_.device_sizes[id].count()}};
  }

  /// Makes a region valid where a launch reads it, and adds what the launch must then follow.
  void fetch(Device& device, const Launch& launch, const Access& read, Waits& waits) {
    const auto& [id, region, traffic] = read;
    if (region.empty()) return;
    if (launch.mapped[id]) {
      update_host(id, region);
    } else if (layout_.in_slots[id]) {
      Waits readers = slot_users(device);
      // Only the launch reads an input's slot.
      if (!buffers_[id].is_output() && !readers.empty())
        readers.erase(readers.begin() + 1, readers.end());
      waits.push_back(copy(device, {plan::BusDirection::H2D, id, region, launch.shift(id)},
                           std::move(readers)));
      return;
    } else {
      Replica& there = device.replicas.at(id);
      for (const Region gap : there.missing(sent_whole_[id] ? buffers_[id].whole() : region)) {
        update_host(id, gap);
        copy(device, {plan::BusDirection::H2D, id, gap, there.shift()});
      }
    }
    replica(device, launch, read).before_reading(region, builder_, waits);
  }

  void update_host(BufferId id, Region region) {
    if (!rewrites_) return;
    for (Device& device : devices_) {
      for (const Region gap : host_[id].missing(region)) save(device, id, gap);
    }
  }

  /// Copies out as much of a region as the device holds.
  void save(Device& device, BufferId id, Region region) {
    for (const Region part : device.replicas[id].held(region)) {
      copy(device, {plan::BusDirection::D2H, id, part, device.replicas[id].shift()});
    }
  }

  plan::OperationId copy(Device& device, plan::Copy copy, Waits waits = {}) {
    const bool h2d = copy.direction == plan::BusDirection::H2D;
    Replica& source = (h2d ? host_ : device.replicas)[copy.buffer];
    Replica& target = (h2d ? device.replicas : host_)[copy.buffer];
    const std::size_t before = waits.size();
    source.before_reading(copy.region, waits);
    copy.rewritten = h2d && waits.size() > before;
    if (accumulates(copy.buffer)) source.before_writing(copy.region, waits);
    if (rewrites_) target.before_writing(copy.region, waits);

    const std::size_t stream = stream_of(device, copy.direction);
    const plan::OperationId id =
        builder_.add({{stream, std::move(waits)}, copy, task_, device.index});
    if (rewrites_) source.read(copy.region, id, stream);
    target.written(copy.region, id);
    return id;
  }

  std::span<const Buffer> buffers_;
  const Layout& layout_;
  std::size_t streams_;
  /// Whether one task may overwrite what another uses. A lone kernel needs no record of readers.
  bool rewrites_;
  BufferSet sent_whole_;
  Builder builder_;
  std::vector<Replica> host_;
  std::vector<Device> devices_;
  std::size_t task_ = 0;
};

}  // namespace

plan::Plan schedule(const Workload& workload, std::vector<PendingLaunch> launches,
                    std::size_t devices, std::size_t streams, Room room) {
  std::vector<std::size_t> pieces(workload.tasks());
  for (PendingLaunch& pending : launches) {
    pending.footprint = workload.footprint(pending.launch);
    ++pieces[pending.task];
  }
  const std::size_t chunks = std::ranges::max(pieces);
  const Layout layout = lay_out(workload, launches, devices, room);
  const std::vector<LaterUses> later_uses = look_ahead(workload.buffers(), launches);

  Scheduler scheduler{workload, layout, devices, launches.size() == 1 ? 1 : streams,
                      devices == 1 ? not_worth_splitting(workload, launches, chunks) : BufferSet{}};
  for (std::size_t i = 0; i < launches.size(); ++i) scheduler.add(launches[i], later_uses[i]);
  return {chunks, std::move(scheduler).finish(), layout.device_sizes, layout.arena, devices};
}

}  // namespace overlap::strategies
