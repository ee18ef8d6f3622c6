#include "runtime/kernel_timer.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "plan/composite.hpp"
#include "plan/host_arrays.hpp"
#include "plan/statistics.hpp"
#include "runtime/delay.hpp"

namespace overlap::runtime {
namespace {

using namespace std::chrono_literals;

/// One task's launches, and their times so far.
class LaunchTimes {
 public:
  void add(const plan::Operation& launch) {
    launches_.push_back(&launch);
    streams_.insert(launch.stream);
  }

  [[nodiscard]] bool uses_several_streams() const { return streams_.size() > 1; }

  void run(const Context& context, const Arrays& arrays, cudaStream_t stream) const {
    for (const plan::Operation* operation : launches_) launch(context, *operation, arrays, stream);
  }

  void sample_on_host(const Context& context, const Arrays& arrays) {
    if (launches_.empty()) return;
    const auto work = [&] {
      context.launcher(std::get<Launch>(launches_.front()->action), arrays, nullptr);
    };
    samples_.resize(2);
    samples_[0].emplace_back();
    samples_[1].push_back(time_on_host(work, [] {}).total);
  }

  void sample_one_by_one(const Context& context, const Arrays& arrays) {
    if (launches_.empty()) return;
    cudaStream_t stream = delay_first_stream(context);
    launch_delay(stream, {});
    record(1, stream);
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      const auto enqueue = [&] { launch(context, *launches_[i], arrays, stream); };
      calls_.push_back(time_on_host(enqueue, [] {}).enqueue);
      record(i + 2, stream);
    }
    OVERLAP_CUDA(cudaStreamSynchronize(stream));
    samples_.resize(launches_.size() + 1);
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      samples_[i].push_back(elapsed(events_[i], events_[i + 1]));
    }
  }

  void sample_concurrently(const Context& context, const Arrays& arrays) {
    if (!uses_several_streams()) return sample_one_by_one(context, arrays);
    delay_first_stream(context);
    for (const std::size_t stream : streams_) {
      OVERLAP_CUDA(cudaStreamWaitEvent(context.streams[stream], events_[0].get()));
    }
    for (const plan::Operation* operation : launches_) {
      launch(context, *operation, arrays, context.streams[operation->stream]);
    }
    std::size_t ends = 0;
    for (const std::size_t stream : streams_) record(++ends, context.streams[stream]);
    Seconds longest{};
    for (; ends > 0; --ends) {
      OVERLAP_CUDA(cudaEventSynchronize(events_[ends].get()));
      longest = std::max(longest, elapsed(events_[0], events_[ends]));
    }
    concurrent_.push_back(longest);
  }

  void discard_samples() { samples_.clear(); }

  [[nodiscard]] plan::KernelTimes result() const {
    if (samples_.empty()) return {};
    const Seconds empty = plan::Spread::of(samples_[0]).median;
    const auto net = [&](const std::vector<Seconds>& gross) {
      return std::max<Seconds>(plan::Spread::of(gross).median - empty, 100ns);
    };
    plan::KernelTimes times;
    std::transform(samples_.begin() + 1, samples_.end(), std::back_inserter(times.each), net);
    times.together =
        concurrent_.empty() ? std::reduce(times.each.begin(), times.each.end()) : net(concurrent_);
    if (!calls_.empty()) {
      times.extra_enqueue = plan::Spread::of(calls_).lower - plan::Spread::of(empty_calls_).lower;
    }
    return times;
  }

 private:
  /// Keeps the GPU waiting while the host enqueues, so that the host's speed is not measured.
  cudaStream_t delay_first_stream(const Context& context) {
    while (events_.size() < launches_.size() + 2) events_.push_back(make_timing_event());
    cudaStream_t stream = context.streams[*streams_.begin()];
    launch_delay(stream, 200us + 12us * std::min<std::size_t>(launches_.size(), 1024));
    // Empty launches, which also get the host past its slow first calls.
    for (int call = 0; call < 8; ++call) {
      empty_calls_.push_back(time_on_host([&] { launch_delay(stream, {}); }, [] {}).enqueue);
      record(0, stream);
    }
    return stream;
  }

  void record(std::size_t event, cudaStream_t stream) {
    OVERLAP_CUDA(cudaEventRecord(events_[event].get(), stream));
  }

  static void launch(const Context& context, const plan::Operation& operation, const Arrays& arrays,
                     cudaStream_t stream) {
    context.launcher(std::get<Launch>(operation.action), arrays, stream);
    OVERLAP_CUDA(cudaGetLastError());
  }

  std::vector<const plan::Operation*> launches_;
  std::set<std::size_t> streams_;
  std::vector<Event> events_;
  std::vector<std::vector<Seconds>> samples_;  // of an empty launch, and then of each
  std::vector<Seconds> concurrent_;
  std::vector<Seconds> calls_;
  std::vector<Seconds> empty_calls_;
};

/// Leaves out the D2H copies that no later task needs. Returns what is still written on the host.
BufferSet drop_results(const Workload& workload, plan::Plan& plan) {
  BufferSet needed;
  BufferSet written;
  for (auto operation = plan.operations.end(); operation != plan.operations.begin();) {
    --operation;
    if (operation->on_host) {
      const Footprint footprint = workload.footprint(std::get<Launch>(operation->action));
      for (const Access& read : footprint.reads) needed.set(read.buffer);
      for (const Access& write : footprint.writes) written.set(write.buffer);
    } else if (const auto* copy = std::get_if<plan::Copy>(&operation->action)) {
      if (copy->direction == plan::BusDirection::H2D) {
        needed.set(copy->buffer);
      } else if (needed[copy->buffer]) {
        written.set(copy->buffer);
      } else {
        operation = plan.operations.erase(operation);
      }
    }
  }
  return written;
}

}  // namespace

Seconds time_on_device(cudaStream_t stream, const std::function<void()>& enqueue) {
  const std::array events{make_timing_event(), make_timing_event(), make_timing_event()};
  launch_delay(stream, 100us);
  OVERLAP_CUDA(cudaEventRecord(events[0].get(), stream));
  launch_delay(stream, {});
  OVERLAP_CUDA(cudaEventRecord(events[1].get(), stream));
  enqueue();
  OVERLAP_CUDA(cudaGetLastError());
  OVERLAP_CUDA(cudaEventRecord(events[2].get(), stream));
  OVERLAP_CUDA(cudaStreamSynchronize(stream));
  return elapsed(events[1], events[2]) - elapsed(events[0], events[1]);
}

KernelTimer::KernelTimer(const Workload& workload, Context context, plan::Plan serial)
    : context_(context),
      serial_(std::move(serial)),
      tasks_(workload.tasks()),
      written_(plan::written_buffers(workload)),
      buffers_(context.memory.host.buffers.begin(), context.memory.host.buffers.end()),
      memory_(context.memory) {
  memory_.host.buffers = buffers_;
  const BufferSet written_on_host = drop_results(workload, serial_);
  for (BufferId id = 0; id < buffers_.size(); ++id) {
    if (buffers_[id].never_crosses() && written_[id]) {
      device_scratch_[id] = allocate_device(buffers_[id].allocation());
      memory_.mapped[id] = device_scratch_[id].get();
    }
    if (!written_on_host[id]) continue;
    scratch_[id].resize(buffers_[id].allocation().count());
    memory_.host.addresses[id] = scratch_[id].data();
    buffers_[id].memory = Memory::Pageable;
  }
}

/// Makes the serial plan's copies, and calls `run_task(operation, arrays)` in place of each launch.
template <class RunTask>
void KernelTimer::replay(const RunTask& run_task) {
  const DeviceGuard current{context_.gpu};
  for (const auto& [id, memory] : scratch_) {
    if (!buffers_[id].is_input()) continue;
    plan::copy_region(memory_.host, context_.memory.host, id, buffers_[id].whole());
  }
  cudaStream_t stream = context_.streams[0];
  try {
    for (const auto& [id, memory] : device_scratch_) {
      if (!buffers_[id].is_input()) continue;
      OVERLAP_CUDA(cudaMemcpyAsync(memory.get(), context_.memory.mapped[id],
                                   buffers_[id].host_length().count(), cudaMemcpyDefault, stream));
      OVERLAP_CUDA(cudaStreamSynchronize(stream));
    }
    for (const plan::Operation& operation : serial_.operations) {
      if (const auto* copy = std::get_if<plan::Copy>(&operation.action)) {
        if (loaded_ && !serial_.arena && !written_[copy->buffer]) continue;
        memory_.enqueue(*copy, stream);
      } else {
        run_task(operation, memory_.seen_by(std::get<Launch>(operation.action)));
      }
      OVERLAP_CUDA(cudaStreamSynchronize(stream));
    }
  } catch (...) {
    context_.drain();
    throw;
  }
  loaded_ = true;
}

void KernelTimer::load_inputs() {
  replay([](const plan::Operation&, const Arrays&) {});
}

void KernelTimer::visit_launches(const std::function<void(const Launch&, const Arrays&)>& visit) {
  replay([&](const plan::Operation& operation, const Arrays& arrays) {
    const auto& launch = std::get<Launch>(operation.action);
    if (operation.on_host) return context_.launcher(launch, memory_.host, nullptr);
    visit(launch, arrays);
    context_.launcher(launch, arrays, context_.streams[0]);
    OVERLAP_CUDA(cudaGetLastError());
  });
}

plan::PlanTimes KernelTimer::time_launches(const plan::Plan& plan, std::size_t device) {
  std::map<std::size_t, LaunchTimes> timed;  // by task
  std::map<std::size_t, LaunchTimes> elsewhere;
  for (const plan::Operation& operation : plan.operations) {
    if (!std::holds_alternative<Launch>(operation.action)) continue;
    (operation.device == device || operation.on_host ? timed : elsewhere)[operation.task].add(
        operation);
  }
  const auto sample = [&](auto on_device) {
    replay([&](const plan::Operation& serial, const Arrays& arrays) {
      LaunchTimes& times = timed[serial.task];
      if (serial.on_host) return times.sample_on_host(context_, memory_.host);
      (times.*on_device)(context_, arrays);
      elsewhere[serial.task].run(context_, arrays, context_.streams[0]);  // later tasks need them
    });
  };

  constexpr int repetitions = 3;
  sample(&LaunchTimes::sample_one_by_one);  // warms up
  bool concurrent = false;
  for (auto& [task, times] : timed) {
    times.discard_samples();
    concurrent |= times.uses_several_streams();
  }
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    sample(&LaunchTimes::sample_one_by_one);
    if (concurrent) sample(&LaunchTimes::sample_concurrently);
  }

  plan::PlanTimes times;
  for (const plan::Operation& operation : plan.operations) {
    if (!std::holds_alternative<Launch>(operation.action)) continue;
    const std::size_t group = plan.group_of(operation);
    times.resize(std::max(times.size(), group + 1));
    if (operation.device == device && times[group].each.empty()) {
      times[group] = timed[operation.task].result();
    }
  }
  return times;
}

std::vector<Seconds> KernelTimer::time_tasks() {
  const plan::PlanTimes times = time_launches(serial_);
  std::vector<Seconds> each(tasks_);
  std::ranges::transform(times, each.begin(), &plan::KernelTimes::together);
  return each;
}

}  // namespace overlap::runtime
