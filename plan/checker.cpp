#include "plan/checker.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "overlap/plan/errors.hpp"
#include "plan/region_map.hpp"
#include "plan/versions.hpp"

namespace overlap::plan {
namespace {

class Hazard : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Walks a plan in order, with a vector clock for each operation, and for each byte on each side of
/// the bus its last writer and the version that it holds.
class Proof {
 public:
  Proof(const Workload& workload, const Plan& plan)
      : workload_(workload),
        plan_(plan),
        versions_(workload),
        buffers_(workload.buffers().size()),
        sides_(1 + plan.devices, std::vector<Replica>(buffers_.size())) {
    for (BufferId id = 0; id < buffers_.size(); ++id) {
      const Buffer& buffer = workload.buffers()[id];
      if (buffer.is_input()) sides_[host][id].contents.assign(buffer.whole(), Content{});
    }
  }

  void run() {
    for (; current_ < plan_.operations.size(); ++current_) {
      advance_clock();
      std::visit([this](const auto& action) { check(action); }, operation().action);
    }
    for (BufferId id = 0; id < buffers_.size(); ++id) {
      if (workload_.buffers()[id].is_output()) require_delivered(id);
    }
  }

 private:
  using Marks = RegionMap<OperationId>;
  struct Content {
    std::optional<OperationId> writer;
    Version version = 0;
    std::ptrdiff_t shift = 0;  // says which part of the buffer it is
  };
  /// A buffer on one side, by place in its room.
  struct Replica {
    RegionMap<Content> contents;
    std::map<std::size_t, Marks> readers;  // the last on each stream
    Range extent;                          // in an arena
  };
  struct ArenaUse {
    OperationId user;
    BufferId id;
    std::ptrdiff_t shift;
  };
  /// The launches that touched a buffer, wherever it lay.
  struct History {
    Marks computed;
    Marks consumed;
  };
  /// Part of a buffer on one side.
  struct Place {
    std::size_t side;
    BufferId id;
    Region region;
    std::ptrdiff_t shift = 0;
  };
  static constexpr std::size_t host = 0;

  [[nodiscard]] const Operation& operation() const { return plan_.operations[current_]; }
  [[nodiscard]] std::size_t device() const { return 1 + operation().device; }

  /// Entry s of a clock is one more than the last operation of stream s known to have finished.
  void advance_clock() {
    const Operation& operation = plan_.operations[current_];
    if (operation.stream >= stream_clocks_.size()) stream_clocks_.resize(operation.stream + 1);
    std::vector<OperationId>& clock = stream_clocks_[operation.stream];
    clock.resize(stream_clocks_.size());
    for (const OperationId awaited : operation.waits) {
      if (awaited >= current_) {
        throw Hazard(fmt::format("operation {} waits for a later one, {}", current_, awaited));
      }
      std::ranges::transform(clocks_[awaited], clock, clock.begin(), std::ranges::max);
    }
    clock[operation.stream] = current_ + 1;
    clocks_.push_back(clock);
  }

  [[nodiscard]] bool has_finished(OperationId earlier) const {
    return clocks_[current_][plan_.operations[earlier].stream] > earlier;
  }

  void check(const Copy& copy) {
    check_bounds(copy.buffer, copy.region);
    const Place on_host{host, copy.buffer, copy.region};
    const Place on_device{device(), copy.buffer, copy.region, copy.shift};
    const bool h2d = copy.direction == BusDirection::H2D;
    const Writes writes = workload_.buffers()[copy.buffer].writes;
    if (writes == Writes::Accumulated && h2d) return write(on_device, 1);
    if (writes == Writes::Appended) check_append(on_device);
    Place target = h2d ? on_device : on_host;
    for (const auto& [part, version] : read(h2d ? on_host : on_device)) {
      target.region = part;
      write(target, version);
    }
    if (writes != Writes::Accumulated) return;
    // It must follow all that add to the buffer, and none may come later.
    write(on_device, 1);
    sides_[device()][copy.buffer] = {};
  }

  /// Each adds to the length, and so says where the next one's values go.
  void check_append(const Place& place) {
    read({place.side, place.id + 1, workload_.buffers()[place.id + 1].whole()});
    const auto [last, is_first] = last_appends_.try_emplace(place.id, current_);
    if (!is_first)
      require_finished(std::exchange(last->second, current_), "appends", place.id, place.region);
  }

  void check(const Launch& launch) {
    const std::size_t task = workload_.task_of(launch.piece);
    const auto place_of = [&](const Access& access) {
      check_bounds(access.buffer, access.region);
      return launch.mapped[access.buffer]
                 ? Place{host, access.buffer, access.region}
                 : Place{device(), access.buffer, access.region, launch.shift(access.buffer)};
    };
    const Footprint footprint = workload_.footprint(launch);
    for (const Access& access : footprint.reads) {
      const Place place = place_of(access);
      const auto [side, id, region, shift] = place;
      if (!versions_.before(task, id).gaps(region).empty()) {
        fail("reads", id, region, "which is no input");
      }
      require_own(buffers_[id].computed, "reads", place, "overwrites");
      for (const auto& [part, version] : read(place)) {
        if (!is_all(versions_.before(task, id), part, version)) {
          fail("reads", id, part, "and finds another version than its task should see");
        }
      }
      if (std::ranges::count(footprint.writes, id, &Access::buffer) == 0) continue;
      require_own(buffers_[id].consumed, "reads", place, "updates in place");
      buffers_[id].consumed.assign(region, current_);
    }
    for (const Access& access : footprint.writes) {
      const Place place = place_of(access);
      if (workload_.buffers()[place.id].writes == Writes::Accumulated) {
        read(place);  // adds may come in any order, as reads may
        continue;
      }
      if (workload_.tasks() == 1 && workload_.buffers()[place.id].direction == Direction::In) {
        fail("writes", place.id, place.region, "which is no output");
      }
      require_own(buffers_[place.id].consumed, "writes", place, "reads");
      require_own(buffers_[place.id].computed, "writes", place, "also writes");
      buffers_[place.id].computed.assign(place.region, current_);
      write(place, task + 1);
    }
  }

  void require_delivered(BufferId id) const {
    const RegionMap<Version>& results = versions_.before(workload_.tasks(), id);
    sides_[host][id].contents.visit(
        workload_.buffers()[id].whole(), [&](Region part, const std::optional<Content>& content) {
          // A lone kernel must write all of its outputs.
          if (!content || !is_all(results, part, content->version) ||
              (workload_.tasks() == 1 && content->version == 0)) {
            throw Hazard(fmt::format("nothing brings {} to the host", describe(id, part)));
          }
        });
  }

  static bool is_all(const RegionMap<Version>& versions, Region region, Version version) {
    bool same = true;
    versions.visit(region, [&](Region, std::optional<Version> each) { same &= each == version; });
    return same;
  }

  void check_bounds(BufferId id, Region region) const {
    if (id >= buffers_.size()) {
      throw Hazard(fmt::format("operation {} names buffer {}, which does not exist", current_, id));
    }
    const Buffer& buffer = workload_.buffers()[id];
    if (region.rows.end > buffer.rows || region.bytes.end > buffer.row_bytes) {
      fail("touches", id, region, "which is out of bounds");
    }
  }

  /// How far below its own offsets a place lies in its buffer's room.
  std::ptrdiff_t enter(const Place& place) {
    const auto [side, id, region, shift] = place;
    if (side == host || region.empty()) return 0;
    const Bytes room = plan_.device_sizes.at(id);
    const auto start = static_cast<std::size_t>(-shift);
    const bool fits = plan_.arena ? shift <= 0 && Bytes{start} + room <= plan_.arena
                                  : std::cmp_greater_equal(region.bytes.begin, shift) &&
                                        Bytes{region.bytes.end - shift} <= room;
    if (!fits) fail("touches", id, region, "which has no room on the device");
    if (!plan_.arena) return shift;
    take_extent(place, {start, start + room.count()});
    return 0;
  }

  /// Whatever lay in this part of the arena is lost, and those who used it must have finished.
  void take_extent(const Place& place, Range extent) {
    Replica& own = sides_[place.side][place.id];
    if (own.extent != extent) own = {.extent = extent};
    for (Replica& other : sides_[place.side]) {
      if (&other != &own && !intersect(other.extent, extent).empty()) other = {};
    }
    // These outlive a buffer's stay, since every stream of the next buffer must wait for them.
    for (auto& [stream, uses] : arena_users_[place.side]) {
      uses.visit({{0, 1}, extent}, [&](Region, const std::optional<ArenaUse>& use) {
        if (use && (use->id != place.id || use->shift != place.shift)) {
          require_finished(use->user, "touches", place.id, place.region);
        }
      });
    }
    arena_users_[place.side][operation().stream].assign({{0, 1}, extent},
                                                        ArenaUse{current_, place.id, place.shift});
  }

  static Region lowered(Region region, std::ptrdiff_t shift) {
    return {region.rows, {region.bytes.begin - shift, region.bytes.end - shift}};
  }

  /// The parts of a place, and the version in each.
  std::vector<std::pair<Region, Version>> read(const Place& place) {
    const std::ptrdiff_t shift = enter(place);
    Replica& replica = sides_.at(place.side)[place.id];
    std::vector<std::pair<Region, Version>> found;
    replica.contents.visit(lowered(place.region, shift),
                           [&](Region part, const std::optional<Content>& content) {
                             if (!content || content->shift != shift) {
                               fail("reads", place.id, place.region,
                                    place.side == host ? "not all of which is on the host"
                                                       : "not all of which is on the device");
                             }
                             if (content->writer)
                               require_finished(*content->writer, "reads", place.id, place.region);
                             found.emplace_back(lowered(part, -shift), content->version);
                           });
    replica.readers[operation().stream].assign(lowered(place.region, shift), current_);
    return found;
  }

  void write(const Place& place, Version version) {
    const std::ptrdiff_t shift = enter(place);
    Replica& replica = sides_.at(place.side)[place.id];
    const Region region = lowered(place.region, shift);
    replica.contents.visit(region, [&](Region, const std::optional<Content>& content) {
      if (content && content->writer) {
        require_finished(*content->writer, "writes", place.id, place.region);
      }
    });
    for (const auto& [stream, readers] : replica.readers) {
      readers.visit(region, [&](Region, std::optional<OperationId> reader) {
        if (reader) require_finished(*reader, "writes", place.id, place.region);
      });
    }
    replica.contents.assign(region, Content{current_, version, shift});
  }

  void require_finished(OperationId other, std::string_view verb, BufferId id,
                        Region region) const {
    if (!has_finished(other))
      fail(verb, id, region, fmt::format("without waiting for operation {}", other));
  }

  /// No other piece of the same task may have left a mark.
  void require_own(const Marks& marks, std::string_view verb, const Place& place,
                   std::string_view their_verb) const {
    marks.visit(place.region, [&](Region part, std::optional<OperationId> other) {
      if (other && *other != current_ && plan_.operations[*other].task == operation().task) {
        fail(verb, place.id, part, fmt::format("which operation {} {}", *other, their_verb));
      }
    });
  }

  [[nodiscard]] std::string describe(BufferId id, Region region) const {
    return fmt::format("bytes [{}, {}) of rows [{}, {}) of {}", region.bytes.begin,
                       region.bytes.end, region.rows.begin, region.rows.end,
                       workload_.buffers()[id].name);
  }

  [[noreturn]] void fail(std::string_view verb, BufferId id, Region region,
                         std::string_view reason) const {
    throw Hazard(
        fmt::format("operation {} {} {}, {}", current_, verb, describe(id, region), reason));
  }

  const Workload& workload_;
  const Plan& plan_;
  Versions versions_;
  std::vector<History> buffers_;
  std::vector<std::vector<Replica>> sides_;  // the host, and then each device
  /// By side and by stream, the last to use each part of the arena.
  std::map<std::size_t, std::map<std::size_t, RegionMap<ArenaUse>>> arena_users_;
  std::vector<std::vector<OperationId>> clocks_;
  std::vector<std::vector<OperationId>> stream_clocks_;
  std::map<BufferId, OperationId> last_appends_;
  OperationId current_ = 0;
};

}  // namespace

std::optional<std::string> find_hazard(const Workload& workload, const Plan& plan) {
  try {
    Proof{workload, plan}.run();
    return std::nullopt;
  } catch (const Hazard& hazard) {
    return hazard.what();
  }
}

void require_safe(const Workload& workload, const Plan& plan) {
  if (const auto hazard = find_hazard(workload, plan)) throw InputError(*hazard);
}

}  // namespace overlap::plan
