#include "overlap/strategies/planner.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "overlap/strategies/builder.hpp"
#include "overlap/strategies/layout.hpp"
#include "overlap/strategies/lookahead.hpp"
#include "overlap/strategies/replica.hpp"

namespace overlap {
namespace {

using Waits = Replica::Waits;

/// The inputs to send whole at their first use: those that are a sliver of the input, and whose
/// share of a chunk would take longer to set up than to send.
BufferSet not_worth_splitting(const Workload& workload, std::span<const Turn> turns,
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
  for (const Turn& turn : turns) {
    for (const Access& write : turn.footprint.writes) set.reset(write.buffer);
  }
  return set;
}

struct Device {
  std::size_t index = 0;
  std::vector<Replica> replicas;
  BufferSet placed;
  /// For each launch so far: itself, and then the copies that empty its slots.
  std::vector<Waits> launches;
  std::size_t lane = 0;      // which of the streams that take turns is in use
  RegionMap<Waits> vacated;  // who last used each part of the arena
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

  void add(const Turn& turn, const Outlook& outlook) {
    task_ = turn.task;
    Device& device = devices_[turn.device];
    if (!turn.on_host) settle(device, turn, outlook);
    if (!device.launches.empty() && !continues(device, turn)) ++device.lane;

    Waits waits = slot_tenants(device);
    for (const Access& read : turn.footprint.reads) fetch(device, turn.launch, read, waits);
    for (const Access& write : turn.footprint.writes) {
      replica(device, turn.launch, write).before_writing(write.region, waits);
    }
    const std::size_t stream = stream_of(device, std::nullopt);
    const OperationId launch =
        builder_.add({{stream, std::move(waits)}, turn.launch, task_, device.index, turn.on_host});
    for (const Access& read : turn.footprint.reads) {
      if (rewrites_) replica(device, turn.launch, read).read(read.region, launch, stream);
    }
    for (const Access& write : turn.footprint.writes) {
      host_.at(write.buffer).invalidate(write.region);
      for (Device& each : devices_) each.replicas[write.buffer].invalidate(write.region);
      replica(device, turn.launch, write).written(write.region, launch);
    }

    device.launches.push_back({launch});
    for (const auto& [id, region, traffic] : outlook.results) {
      if (turn.launch.mapped[id]) continue;
      device.launches.back().push_back(copy(device, {Way::Out, id, region, turn.launch.shift(id)}));
    }
  }

  std::vector<Operation> finish() && { return std::move(builder_).finish(); }

 private:
  /// For copies one way, or else for launches.
  [[nodiscard]] std::size_t stream_of(const Device& device, std::optional<Way> way) const {
    const std::size_t first = device.index * streams_;
    if (streams_ < 3) return first + device.lane % streams_;
    return first + (!way ? 2 + device.lane % (streams_ - 2) : *way == Way::In ? 0 : 1);
  }

  Replica& replica(Device& device, const Launch& launch, const Access& access) {
    return (launch.mapped[access.buffer] ? host_ : device.replicas).at(access.buffer);
  }

  /// A launch that reads what the last one wrote follows it on its stream, which saves an event.
  bool continues(Device& device, const Turn& turn) {
    if (!rewrites_) return false;
    Waits feeders;
    for (const Access& read : turn.footprint.reads) {
      replica(device, turn.launch, read).before_reading(read.region, feeders);
    }
    return std::ranges::count(feeders, device.launches.back().front()) > 0;
  }

  /// All that used the next launch's slots before it.
  [[nodiscard]] Waits slot_tenants(const Device& device) const {
    const std::size_t count = device.launches.size();
    return layout_.in_slots.any() && count >= slot_count ? device.launches[count - slot_count]
                                                         : Waits{};
  }

  /// Evicts what must make room for a turn, and gives its buffers their places.
  void settle(Device& device, const Turn& turn, const Outlook& outlook) {
    for (const auto& [id, region, traffic] : outlook.still_needed) {
      for (const Region gap : host_[id].missing(region)) save(device, id, gap);
    }
    BufferSet& placed = device.placed;
    for (BufferId id = 0; id < buffers_.size(); ++id) {
      if (!turn.evicts[id] || !placed[id]) continue;
      Waits users;
      device.replicas[id].before_writing(buffers_[id].whole(), users);
      device.vacated.assign(tenancy(id, device.replicas[id].shift()), builder_.latest(users));
      device.replicas[id] = {};
      placed.reset(id);
    }
    for (const auto* accesses : {&turn.footprint.reads, &turn.footprint.writes}) {
      for (const auto& [id, region, traffic] : *accesses) {
        if (turn.launch.mapped[id] || placed[id]) continue;
        Waits fence;
        device.vacated.visit(tenancy(id, turn.launch.shift(id)), [&](Region, const auto& users) {
          if (users) fence.insert(fence.end(), users->begin(), users->end());
        });
        device.replicas.at(id) = {turn.launch.shift(id), std::move(fence)};
        placed.set(id);
      }
    }
  }

  [[nodiscard]] Region tenancy(BufferId id, std::ptrdiff_t shift) const {
    if (!layout_.arena) return {};
    const auto start = static_cast<std::size_t>(-shift);
    return {{0, 1}, {start, start + layout_.device_sizes[id].count()}};
  }

  /// Makes a region valid where a launch reads it, and adds what the launch must then follow.
  void fetch(Device& device, const Launch& launch, const Access& read, Waits& waits) {
    const auto& [id, region, traffic] = read;
    if (region.empty()) return;
    if (launch.mapped[id]) {
      bring_home(id, region);
    } else if (layout_.in_slots[id]) {
      Waits readers = slot_tenants(device);
      if (!buffers_[id].is_output() && !readers.empty()) readers = {readers.front()};
      waits.push_back(copy(device, {Way::In, id, region, launch.shift(id)}, std::move(readers)));
      return;
    } else {
      Replica& there = device.replicas.at(id);
      for (const Region gap : there.missing(sent_whole_[id] ? buffers_[id].whole() : region)) {
        bring_home(id, gap);
        copy(device, {Way::In, id, gap, there.shift()});
      }
    }
    replica(device, launch, read).before_reading(region, waits);
  }

  void bring_home(BufferId id, Region region) {
    if (!rewrites_) return;
    for (Device& device : devices_) {
      for (const Region gap : host_[id].missing(region)) save(device, id, gap);
    }
  }

  /// Copies out as much of a region as the device holds.
  void save(Device& device, BufferId id, Region region) {
    for (const Region part : device.replicas[id].held(region)) {
      copy(device, {Way::Out, id, part, device.replicas[id].shift()});
    }
  }

  OperationId copy(Device& device, Copy copy, Waits waits = {}) {
    const bool inbound = copy.way == Way::In;
    Replica& source = (inbound ? host_ : device.replicas)[copy.buffer];
    Replica& target = (inbound ? device.replicas : host_)[copy.buffer];
    const std::size_t before = waits.size();
    source.before_reading(copy.region, waits);
    copy.rewritten = inbound && waits.size() > before;
    if (rewrites_) target.before_writing(copy.region, waits);

    const std::size_t stream = stream_of(device, copy.way);
    const OperationId id = builder_.add({{stream, std::move(waits)}, copy, task_, device.index});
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

Plan schedule(const Workload& workload, std::vector<Turn> turns, std::size_t devices,
              std::size_t streams, Bytes budget) {
  std::vector<std::size_t> pieces(workload.tasks());
  for (Turn& turn : turns) {
    turn.footprint = workload.footprint(turn.launch);
    ++pieces[turn.task];
  }
  const std::size_t chunks = std::ranges::max(pieces);
  const Layout layout = lay_out(workload, turns, devices, budget);
  const std::vector<Outlook> outlooks = look_ahead(workload.buffers(), turns);

  Scheduler scheduler{workload, layout, devices, turns.size() == 1 ? 1 : streams,
                      devices == 1 ? not_worth_splitting(workload, turns, chunks) : BufferSet{}};
  for (std::size_t i = 0; i < turns.size(); ++i) scheduler.add(turns[i], outlooks[i]);
  return {chunks, std::move(scheduler).finish(), layout.device_sizes, layout.arena, devices};
}

}  // namespace overlap
