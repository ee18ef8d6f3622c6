#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::plan {

/// An operation's position in its plan, which is the order of enqueueing.
using OperationId = std::size_t;

enum class BusDirection : std::uint8_t { H2D, D2H };

/// For an accumulated buffer, the H2D copy is a memset. For an appended one, the D2H copy takes
/// just the values that its chunk yielded.
struct Copy {
  BusDirection direction = BusDirection::H2D;
  BufferId buffer = 0;
  Region region;
  std::ptrdiff_t shift = 0;  // see `Launch::shifts`
  bool rewritten = false;    // its source on the host is written earlier in the plan
};

/// An operation follows those before it on its stream, and the earlier ones that it waits for.
struct Ordering {
  std::size_t stream = 0;
  std::vector<OperationId> waits;

  friend bool operator==(const Ordering&, const Ordering&) = default;
};

struct Operation : Ordering {
  std::variant<Copy, Launch> action;
  std::size_t task = 0;    // that it serves
  std::size_t device = 0;  // of the plan's; each stream belongs to one
  bool on_host = false;    // a launch that runs on the CPU, in stream order
};

/// Plain data that the executor runs, the model predicts and the checker proves.
struct Plan {
  std::size_t chunks = 1;
  std::vector<Operation> operations;
  /// The room that it needs for each buffer, on each device.
  std::vector<Bytes> device_sizes;
  /// If not zero, buffers have no room of their own, and take turns in one block of this size.
  Bytes arena;
  std::size_t devices = 1;
  Bytes scratch;  // that the launchers take, on each device

  /// On each device.
  [[nodiscard]] Bytes device_memory() const;
  /// Numbers the groups of launches that run one task on one device.
  [[nodiscard]] std::size_t group_of(const Operation& operation) const {
    return operation.task * devices + operation.device;
  }
};

/// The buffers that lie on the device. Each launch has them as mapped, since nothing copies them.
BufferSet never_crossing(std::span<const Buffer> buffers);

/// How a plan reaches the GPU: call by call, or replayed as one CUDA graph.
enum class Submission : std::uint8_t { Streams, Graph };

/// What follows from the order of a list of operations, for those who run or simulate it.
struct Dependencies {
  std::size_t streams = 0;
  /// For each operation, whether another waits for it, so that it needs an event.
  std::vector<bool> signals;
  /// The operations that nothing follows. The host waits for these, in this order.
  std::vector<OperationId> sinks;

  template <class Operations>
  static Dependencies of(const Operations& operations) {
    Dependencies dependencies;
    for (const Ordering& ordering : operations) dependencies.add(ordering);
    return dependencies;
  }

 private:
  void add(const Ordering& ordering);

  std::vector<std::size_t> sink_streams_;
};

/// A group's launches, timed alone on data that is already on the device.
struct KernelTimes {
  std::vector<Seconds> each;  // one after another, in plan order
  Seconds extra_enqueue{};    // the host's time for a launch, beyond that for an empty one
  Seconds together{};         // all of them, concurrently on their streams
};

using PlanTimes = std::vector<KernelTimes>;  // by group

/// When an operation ran, from the start of its plan.
struct Interval {
  Seconds start{};
  Seconds end{};
};

}  // namespace overlap::plan
