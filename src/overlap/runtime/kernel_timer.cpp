#include "overlap/runtime/kernel_timer.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "overlap/model/statistics.hpp"
#include "overlap/runtime/hold.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;

class KernelTimer {
 public:
  KernelTimer(Stage stage, std::vector<const Operation*> launches)
      : stage_(stage), launches_(std::move(launches)) {
    for (const Operation* operation : launches_) streams_.insert(operation->stream);
    marks_.resize(launches_.size() + 2);
    for (Event& mark : marks_) mark = make_timing_event();
  }

  [[nodiscard]] bool runs_side_by_side() const { return streams_.size() > 1; }

  /// The time of an empty launch, and then of each launch.
  std::vector<Seconds> one_by_one() {
    cudaStream_t stream = open_gate();
    hold(stream, {});
    record(1, stream);
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      calls_.push_back(time_on_host([&] { launch(*launches_[i], stream); }, [] {}).enqueue);
      record(i + 2, stream);
    }
    OVERLAP_CUDA(cudaStreamSynchronize(stream));
    std::vector<Seconds> times;
    for (std::size_t i = 1; i < marks_.size(); ++i) {
      times.push_back(elapsed(marks_[i - 1], marks_[i]));
    }
    return times;
  }

  [[nodiscard]] Seconds extra_enqueue() const {
    return Spread::of(calls_).lower - Spread::of(empty_calls_).lower;
  }

  Seconds side_by_side() {
    open_gate();
    for (const std::size_t stream : streams_) {
      OVERLAP_CUDA(cudaStreamWaitEvent(stage_.streams[stream], marks_[0].get()));
    }
    for (const Operation* operation : launches_) {
      launch(*operation, stage_.streams[operation->stream]);
    }
    std::size_t ends = 0;
    for (const std::size_t stream : streams_) record(++ends, stage_.streams[stream]);
    Seconds longest{};
    for (; ends > 0; --ends) {
      OVERLAP_CUDA(cudaEventSynchronize(marks_[ends].get()));
      longest = std::max(longest, elapsed(marks_[0], marks_[ends]));
    }
    return longest;
  }

 private:
  /// Holds the device back while the host enqueues, so that the host's speed is not measured.
  cudaStream_t open_gate() {
    cudaStream_t stream = stage_.streams[*streams_.begin()];
    hold(stream, 200us + 12us * std::min<std::size_t>(launches_.size(), 1024));
    // Empty launches, which also get the host past its slow first calls.
    for (int call = 0; call < 8; ++call) {
      empty_calls_.push_back(time_on_host([&] { hold(stream, {}); }, [] {}).enqueue);
      record(0, stream);
    }
    return stream;
  }

  void record(std::size_t mark, cudaStream_t stream) {
    OVERLAP_CUDA(cudaEventRecord(marks_[mark].get(), stream));
  }

  void launch(const Operation& operation, cudaStream_t stream) {
    const auto& launch = std::get<Launch>(operation.action);
    stage_.launcher(launch, stage_.memory.seen_by({.shifts = launch.shifts}), stream);
    OVERLAP_CUDA(cudaGetLastError());
  }

  Stage stage_;
  std::vector<const Operation*> launches_;
  std::set<std::size_t> streams_;
  std::vector<Event> marks_;
  std::vector<Seconds> calls_;
  std::vector<Seconds> empty_calls_;
};

KernelTimes time_host_task(Stage stage, const Operation& task) {
  const auto work = [&] {
    stage.launcher(std::get<Launch>(task.action), stage.memory.host, nullptr);
  };
  const Seconds time = time_on_host(work, [] {}).total;
  return {{time}, {}, time};
}

KernelTimes time_on_device(Stage stage, const std::vector<const Operation*>& launches) {
  constexpr int repetitions = 3;
  const GpuSwitch current{stage.gpu};
  KernelTimer timer{stage, launches};
  std::vector<std::vector<Seconds>> samples(timer.one_by_one().size());  // which also warms up
  std::vector<Seconds> together;
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    const std::vector<Seconds> times = timer.one_by_one();
    for (std::size_t i = 0; i < times.size(); ++i) samples[i].push_back(times[i]);
    if (timer.runs_side_by_side()) together.push_back(timer.side_by_side());
  }

  const Seconds empty = Spread::of(samples[0]).median;
  const auto net = [&](const std::vector<Seconds>& gross) {
    return std::max<Seconds>(Spread::of(gross).median - empty, 100ns);
  };
  KernelTimes times{.extra_enqueue = timer.extra_enqueue()};
  std::transform(samples.begin() + 1, samples.end(), std::back_inserter(times.each), net);
  times.together =
      together.empty() ? std::reduce(times.each.begin(), times.each.end()) : net(together);
  return times;
}

}  // namespace

PlanTimes time_launches(std::span<const Stage> stages, const Plan& plan) {
  std::vector<std::vector<const Operation*>> groups;
  for (const Operation& operation : plan.operations) {
    if (!std::holds_alternative<Launch>(operation.action)) continue;
    groups.resize(std::max(groups.size(), plan.group_of(operation) + 1));
    groups[plan.group_of(operation)].push_back(&operation);
  }
  PlanTimes times(groups.size());
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (groups[index].empty()) continue;
    const Operation& first = *groups[index].front();
    times[index] = first.on_host ? time_host_task(stages[first.device], first)
                                 : time_on_device(stages[first.device], groups[index]);
  }
  return times;
}

}  // namespace overlap
