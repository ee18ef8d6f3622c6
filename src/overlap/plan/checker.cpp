#include "overlap/plan/checker.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "overlap/plan/region_map.hpp"

namespace overlap {
namespace {

class Hazard : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Walks a plan in order, with a vector clock for each operation and a last writer for each byte.
class Proof {
 public:
  Proof(const Workload& workload, const Plan& plan)
      : workload_(workload), plan_(plan), memory_(workload.buffers().size()) {}

  void run() {
    for (; current_ < plan_.operations.size(); ++current_) {
      advance_clock();
      std::visit([this](const auto& action) { check(action); }, plan_.operations[current_].action);
    }
    for (BufferId id = 0; id < memory_.size(); ++id) {
      const Buffer& buffer = workload_.buffers()[id];
      if (!buffer.is_output()) continue;
      for (const Region gap : memory_[id].delivered.gaps(buffer.whole())) {
        throw Hazard(fmt::format("nothing brings {} to the host", describe(id, gap)));
      }
    }
  }

 private:
  using Marks = RegionMap<OperationId>;
  struct Content {
    OperationId writer;
    std::ptrdiff_t shift;  // says which part of the buffer it is
  };
  struct History {
    // By place on the device.
    RegionMap<Content> contents;
    std::map<std::size_t, Marks> readers;  // the last on each stream
    // By place in the buffer.
    Marks computed;   // the launch that wrote it, wherever it lies
    Marks consumed;   // a launch that read it, for buffers that are also written
    Marks delivered;  // the writer of the result on the host
  };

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
    History& memory = memory_[copy.buffer];
    if (copy.way == Way::In) {
      if (!workload_.buffers()[copy.buffer].is_input()) {
        fail("copies in", copy.buffer, copy.region, "which is no input");
      }
      require_untouched(memory.computed, "copies in", copy.buffer, copy.region, "has written");
      write_device(copy.buffer, copy.region, copy.shift);
    } else {
      read_device(copy.buffer, copy.region, copy.shift);
      require_written(memory.computed, copy.buffer, copy.region);
      claim(memory.delivered, copy.buffer, copy.region);
    }
  }

  void check(const Launch& launch) {
    const Footprint footprint = workload_.footprint(launch);
    for (const auto& [id, region, traffic] : footprint.reads) {
      check_bounds(id, region);
      if (!workload_.buffers()[id].is_input()) fail("reads", id, region, "which is no input");
      if (!launch.mapped[id]) read_device(id, region, launch.shift(id));
      if (!workload_.buffers()[id].is_output()) continue;
      require_untouched(memory_[id].computed, "reads", id, region, "overwrites");
      require_untouched(memory_[id].consumed, "reads", id, region, "updates in place");
      memory_[id].consumed.assign(region, current_);
    }
    for (const auto& [id, region, traffic] : footprint.writes) {
      check_bounds(id, region);
      if (!workload_.buffers()[id].is_output()) fail("writes", id, region, "which is no output");
      require_untouched(memory_[id].consumed, "writes", id, region, "reads");
      claim(memory_[id].computed, id, region);
      if (launch.mapped[id]) {
        memory_[id].delivered.assign(region, current_);
      } else {
        write_device(id, region, launch.shift(id));
      }
    }
  }

  void check_bounds(BufferId id, Region region) const {
    if (id >= memory_.size()) {
      throw Hazard(fmt::format("operation {} names buffer {}, which does not exist", current_, id));
    }
    const Buffer& buffer = workload_.buffers()[id];
    if (region.rows.end > buffer.rows || region.bytes.end > buffer.row_bytes) {
      fail("touches", id, region, "which is out of bounds");
    }
  }

  [[nodiscard]] Region on_device(BufferId id, Region region, std::ptrdiff_t shift) const {
    const Region place{region.rows, {region.bytes.begin - shift, region.bytes.end - shift}};
    if (!region.empty() && (std::cmp_less(region.bytes.begin, shift) ||
                            Bytes{place.bytes.end} > plan_.device_sizes.at(id))) {
      fail("touches", id, region, "which has no room on the device");
    }
    return place;
  }

  void read_device(BufferId id, Region region, std::ptrdiff_t shift) {
    const Region place = on_device(id, region, shift);
    memory_[id].contents.visit(place, [&](Region, const std::optional<Content>& content) {
      if (!content || content->shift != shift)
        fail("reads", id, region, "not all of which is on the device");
      require_finished(content->writer, "reads", id, region);
    });
    memory_[id].readers[plan_.operations[current_].stream].assign(place, current_);
  }

  void write_device(BufferId id, Region region, std::ptrdiff_t shift) {
    const Region place = on_device(id, region, shift);
    memory_[id].contents.visit(place, [&](Region, const std::optional<Content>& content) {
      if (content) require_finished(content->writer, "writes", id, region);
    });
    for (const auto& [stream, readers] : memory_[id].readers) {
      readers.visit(place, [&](Region, std::optional<OperationId> reader) {
        if (reader) require_finished(*reader, "writes", id, region);
      });
    }
    memory_[id].contents.assign(place, {current_, shift});
  }

  void require_finished(OperationId other, std::string_view verb, BufferId id,
                        Region region) const {
    if (!has_finished(other))
      fail(verb, id, region, fmt::format("without waiting for operation {}", other));
  }

  void require_written(const Marks& writers, BufferId id, Region region) const {
    writers.visit(region, [&](Region part, std::optional<OperationId> writer) {
      if (!writer) fail("reads", id, part, "which nothing has written");
      require_finished(*writer, "reads", id, part);
    });
  }

  void require_untouched(const Marks& marks, std::string_view verb, BufferId id, Region region,
                         std::string_view their_verb) const {
    marks.visit(region, [&](Region part, std::optional<OperationId> other) {
      if (other && *other != current_) {
        fail(verb, id, part, fmt::format("which operation {} {}", *other, their_verb));
      }
    });
  }

  void claim(Marks& writers, BufferId id, Region region) {
    require_untouched(writers, "writes", id, region, "also writes");
    writers.assign(region, current_);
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
  std::vector<History> memory_;
  std::vector<std::vector<OperationId>> clocks_;
  std::vector<std::vector<OperationId>> stream_clocks_;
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

}  // namespace overlap
