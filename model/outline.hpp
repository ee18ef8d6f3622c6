#pragma once

#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "plan/plan.hpp"

namespace overlap::model {

enum class StepKind : std::uint8_t { H2D, D2H, Launch };

constexpr Seconds never{std::numeric_limits<double>::infinity()};

/// The share of the GPU that stands for none of it.
constexpr double least_share = 1e-3;

/// An operation, reduced to what decides its time.
struct Step : plan::Ordering {
  StepKind kind = StepKind::Launch;

  // A copy.
  Bytes bytes;
  std::size_t rows = 1;  // more than one if it is pitched
  Memory memory = Memory::Pinned;

  // A launch.
  Seconds alone{};   // on data that is on the device
  double share = 1;  // of the GPU that it fills
  Seconds extra_enqueue{};
  double waves = 0;
  bool high_occupancy = false;
  std::size_t round_trips = 1;
  Traffic loads;  // from mapped memory
  Traffic stores;

  std::size_t task = 0;
  std::size_t gpu = 0;  // of those that the plan uses; one that is listed twice has one number
  Seconds not_before{};
  bool is_on_network = false;  // a copy between hosts, whose `gpu` stands for their link

  std::optional<Footprint::MappedCost> probed;  // of a launch
};

/// What processes that share a GPU take turns on.
enum class Engine : std::uint8_t { Sms, H2D, D2H, None };
constexpr std::size_t max_processes = 64;

/// A call in a recorded program. It returns `time` after the later of its own start and the ends of
/// the steps that it awaits.
struct HostCall {
  std::size_t thread = 0;
  /// A call of another thread, which must have returned before this one's work can start.
  std::optional<std::size_t> follows;
  Seconds work{};  // the host's own, before the call
  Seconds time{};  // below zero for a pageable H2D copy, whose call returns before it lands
  std::vector<plan::OperationId> awaits;
  std::size_t process = 0;  // the calls of each come after those of the last
};

/// How a step of a recorded program reaches the GPU.
struct Enqueue {
  std::size_t call = 0;
  Seconds latency{};  // from the start of that call until the step can start
  Seconds gap{};      // likewise, from the end of the steps that it follows
  Engine engine = Engine::None;
};

/// A plan or a recorded program as the models see it. It needs no workload, so a bench file can
/// store it.
struct Outline {
  plan::Submission submission = plan::Submission::Streams;
  std::vector<Step> steps;

  // A recorded program has these. Its steps, copies too, take their time `alone`, and none of the
  // profile's fixed costs. A device-side copy is a launch.
  std::vector<HostCall> calls;
  std::vector<Enqueue> enqueues;  // one for each step
  Bytes working_set;              // the host memory that it copies from and to, if that is known

  [[nodiscard]] bool is_recorded() const { return !calls.empty(); }
  [[nodiscard]] std::size_t processes() const {
    return calls.empty() ? 1 : calls.back().process + 1;
  }
  [[nodiscard]] std::size_t process_of(plan::OperationId id) const {
    return calls.empty() ? 0 : calls[enqueues[id].call].process;
  }
  /// The bytes that cross each way, with re-reads.
  [[nodiscard]] Volume traffic() const;
  /// The same, as far as the host's cache can tell: bytes that cross again are not counted again.
  [[nodiscard]] Volume cache_footprint() const;
  [[nodiscard]] std::size_t gpus() const;
  /// When each task's last step ended, given when each step ran.
  [[nodiscard]] std::vector<Seconds> finishes(std::span<const plan::Interval> ran) const;
};

/// `gpus` gives the GPU of each of the plan's devices. By default each has its own.
Outline outline(const Workload& workload, const plan::Plan& plan, const plan::PlanTimes& times,
                plan::Submission submission = plan::Submission::Streams,
                std::span<const int> gpus = {});

/// The time of each whole task alone.
struct TaskTimes {
  std::vector<Seconds> each;
  std::vector<double> slowness;  // for each device, a factor on them all; by default 1

  TaskTimes() = default;
  TaskTimes(std::vector<Seconds> times) : each(std::move(times)) {}  // NOLINT(*-explicit-*)
  template <class Rep, class Period>
  TaskTimes(std::chrono::duration<Rep, Period> only) : each{only} {}  // NOLINT(*-explicit-*)

  [[nodiscard]] Seconds total() const { return std::reduce(each.begin(), each.end()); }

  /// The first device's times become `each`.
  void add_device(const std::vector<Seconds>& times) {
    if (each.empty()) each = times;
    slowness.push_back(std::reduce(times.begin(), times.end()) / total());
  }
};

/// Times for launches that have not been measured: each takes its share of its task's.
plan::PlanTimes share_out(const Workload& workload, const plan::Plan& plan, const TaskTimes& tasks);

}  // namespace overlap::model
