#include "runtime/executor.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/blocking_stager.hpp"

namespace overlap::runtime {

class Executor::Queue {
 public:
  /// `blocks` if the caller will wait for the run anyway.
  explicit Queue(Executor& owner, bool blocks = true)
      : owner_(owner), blocks_(blocks && !owner.rewrites_on_host_) {}
  virtual ~Queue() = default;

  virtual void wait(std::size_t stream, plan::OperationId awaited) {
    wait(stream, owner_.events_[awaited]);
  }
  void wait(std::size_t stream, const Event& event) {
    OVERLAP_CUDA(cudaStreamWaitEvent(enter(stream), event.get()));
  }
  virtual void submit(const plan::Operation& operation) {
    cudaStream_t stream = enter(operation.stream);
    const Context& context = owner_.contexts_[operation.device];
    if (operation.on_host) {
      OVERLAP_CUDA(cudaLaunchHostFunc(stream, call_on_host, &owner_.host_calls_.at(&operation)));
    } else if (const auto* launch = std::get_if<Launch>(&operation.action)) {
      context.launcher(*launch, context.memory.seen_by(*launch), stream);
      OVERLAP_CUDA(cudaGetLastError());
    } else {
      const auto& copy = std::get<plan::Copy>(operation.action);
      const bool is_staged = context.memory.host.buffers[copy.buffer].memory == Memory::Staged;
      if (is_staged && copy.rewritten) context.memory.callbacks().read_after(stream);
      context.memory.enqueue(copy, stream, is_staged ? &stager_for(operation.device) : nullptr);
    }
  }
  virtual void record(plan::OperationId id, std::size_t stream) {
    record(owner_.events_[id], stream);
  }
  void record(const Event& event, std::size_t stream) {
    OVERLAP_CUDA(cudaEventRecord(event.get(), enter(stream)));
  }
  virtual void synchronize(std::size_t stream) {
    for (auto& [device, stager] : stagers_) stager.finish();
    OVERLAP_CUDA(cudaStreamSynchronize(enter(stream)));
  }
  void drain() {
    for (const Context& context : owner_.contexts_) context.drain();
  }

  /// Launches and events must be made with their stream's GPU current.
  cudaStream_t enter(std::size_t stream) {
    current_.to(owner_.streams_[stream].gpu);
    return owner_.streams_[stream].stream;
  }

 private:
  Stager& stager_for(std::size_t device) {
    const BufferAddresses& memory = owner_.contexts_[device].memory;
    if (!blocks_) return memory.callbacks();
    return stagers_.try_emplace(device, *memory.cache).first->second;
  }

  static void call_on_host(void* data) {
    HostCall& call = *static_cast<HostCall*>(data);
    try {
      call.work();
    } catch (...) {
      call.failure = std::current_exception();
    }
  }

  Executor& owner_;
  bool blocks_;
  DeviceGuard current_;
  std::map<std::size_t, BlockingStager> stagers_;  // by device
};

/// Puts timing events before and after the operations that are asked for.
class Executor::TracingQueue : public Queue {
 public:
  explicit TracingQueue(Executor& owner)
      : Queue(owner), origins_(owner.plan_.devices), marks_(owner.plan_.operations.size()) {}

  void mark(const plan::Operation& operation, plan::OperationId id, bool start_too) {
    enter(operation.stream);
    marks_[id] = {start_too ? make_timing_event() : nullptr, make_timing_event(), operation.device};
    if (!origins_[operation.device].event) origins_[operation.device].event = make_timing_event();
  }

  void submit(const plan::Operation& operation) override {
    const Marks& marks = marks_[next_++];
    // CUDA compares only events of one GPU, so each counts from its own first operation.
    Origin& origin = origins_[operation.device];
    if (origin.event && !std::exchange(origin.recorded, true))
      record(origin.event, operation.stream);
    if (marks.start) record(marks.start, operation.stream);
    Queue::submit(operation);
    if (marks.end) record(marks.end, operation.stream);
  }

  [[nodiscard]] plan::OperationId submitted() const { return next_; }
  [[nodiscard]] bool has_ended(plan::OperationId id) const {
    return !marks_[id].end || has_finished(cudaEventQuery(marks_[id].end.get()));
  }

  /// What was not marked is zero.
  [[nodiscard]] plan::Interval interval(plan::OperationId id) const {
    const auto& [start, end, device] = marks_[id];
    if (!end) return {};
    OVERLAP_CUDA(cudaEventSynchronize(end.get()));
    const Event& origin = origins_[device].event;
    return {start ? elapsed(origin, start) : Seconds{}, elapsed(origin, end)};
  }

 private:
  struct Origin {
    Event event;
    bool recorded = false;
  };
  struct Marks {
    Event start;
    Event end;
    std::size_t device = 0;
  };

  std::vector<Origin> origins_;
  std::vector<Marks> marks_;
  plan::OperationId next_ = 0;
};

class Executor::GatedQueue : public TracingQueue {
 public:
  GatedQueue(Executor& owner, plan::Gate& gate) : TracingQueue(owner), gate_(gate) {}

  void submit(const plan::Operation& operation) override {
    while (!gate_.may_start(submitted())) poll();
    TracingQueue::submit(operation);
  }
  void synchronize(std::size_t stream) override {
    while (ended_ < submitted()) poll();
    TracingQueue::synchronize(stream);
  }

 private:
  void poll() {
    // The gate's transport may need this core, so CUDA is not asked at every turn.
    if (const auto now = std::chrono::steady_clock::now(); now >= next_query_) {
      while (ended_ < submitted() && has_ended(ended_)) gate_.has_ended(ended_++);
      next_query_ = now + std::chrono::microseconds{40};
    }
    gate_.poll();
  }

  plan::Gate& gate_;
  plan::OperationId ended_ = 0;
  std::chrono::steady_clock::time_point next_query_;
};

class Executor::ClockedQueue : public Queue {
 public:
  ClockedQueue(Executor& owner, CallTimes& times) : Queue(owner), times_(times) {}

  void wait(std::size_t stream, plan::OperationId awaited) override {
    Queue::wait(stream, awaited);
    times_.events.push_back(lap());
  }
  void submit(const plan::Operation& operation) override {
    Queue::submit(operation);
    times_.operations.push_back(lap());
  }
  void record(plan::OperationId id, std::size_t stream) override {
    Queue::record(id, stream);
    times_.events.push_back(lap());
  }

 private:
  Seconds lap() {
    const auto now = std::chrono::steady_clock::now();
    return now - std::exchange(last_, now);
  }

  CallTimes& times_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

Executor::Executor(std::vector<Context> contexts, plan::Plan plan, plan::Submission submission)
    : contexts_(std::move(contexts)),
      plan_(std::move(plan)),
      dependencies_(plan::Dependencies::of(plan_.operations)),
      streams_(dependencies_.streams) {
  DeviceGuard current;
  for (const plan::Operation& operation : plan_.operations) {
    const Context& context = contexts_.at(operation.device);
    current.to(context.gpu);
    streams_[operation.stream] = {context.streams[operation.stream], context.gpu};
    events_.push_back(dependencies_.signals[events_.size()] ? make_event() : nullptr);
    const auto* copy = std::get_if<plan::Copy>(&operation.action);
    rewrites_on_host_ |= operation.on_host || (copy != nullptr && copy->rewritten);
    if (!operation.on_host) continue;
    host_calls_[&operation].work = [context, &launch = std::get<Launch>(operation.action)] {
      context.launcher(launch, context.memory.host, nullptr);
    };
  }
  if (submission == plan::Submission::Graph) graph_ = capture();
}

RunTime Executor::run() {
  Queue queue{*this};
  const std::size_t origin = plan_.operations.front().stream;
  const RunTime time =
      graph_
          ? time_on_host([&] { OVERLAP_CUDA(cudaGraphLaunch(graph_.get(), queue.enter(origin))); },
                         [&] { queue.synchronize(origin); })
          : run_plan(queue, plan_, dependencies_);
  rethrow_host_failure();
  return time;
}

void Executor::submit(const Event& start, const std::function<void(cudaStream_t)>& follow) {
  Queue queue{*this, false};
  const std::size_t origin = plan_.operations.front().stream;
  try {
    if (start) {
      queue.wait(origin, start);
      const BufferAddresses& memory = contexts_.front().memory;
      if (memory.largest_staged()) memory.callbacks().read_after(queue.enter(origin));
    }
    enqueue_joined(queue);
    follow(queue.enter(origin));
  } catch (...) {
    queue.drain();  // the caller may free the buffers next
    throw;
  }
}

std::vector<plan::Interval> Executor::trace() {
  const std::vector<plan::Operation>& operations = plan_.operations;
  TracingQueue queue{*this};
  for (plan::OperationId id = 0; id < operations.size(); ++id) queue.mark(operations[id], id, true);
  run_plan(queue, plan_, dependencies_);
  rethrow_host_failure();
  std::vector<plan::Interval> intervals(operations.size());
  for (plan::OperationId id = 0; id < operations.size(); ++id) intervals[id] = queue.interval(id);
  return intervals;
}

std::vector<Seconds> Executor::time_tasks() {
  const std::vector<plan::Operation>& operations = plan_.operations;
  std::map<std::pair<std::size_t, std::size_t>, plan::OperationId> last;  // by task and stream
  for (plan::OperationId id = 0; id < operations.size(); ++id) {
    last[{operations[id].task, operations[id].stream}] = id;
  }
  TracingQueue queue{*this};
  for (const auto& [key, id] : last) queue.mark(operations[id], id, false);
  run_plan(queue, plan_, dependencies_);
  rethrow_host_failure();
  std::vector<Seconds> ends(last.rbegin()->first.first + 1);
  for (const auto& [key, id] : last)
    ends[key.first] = std::max(ends[key.first], queue.interval(id).end);
  return ends;
}

Seconds Executor::run_gated(plan::Gate& gate) {
  GatedQueue queue{*this, gate};
  std::vector<plan::OperationId> launches;
  for (plan::OperationId id = 0; id < plan_.operations.size(); ++id) {
    const auto* copy = std::get_if<plan::Copy>(&plan_.operations[id].action);
    if (copy == nullptr) launches.push_back(id);
    if (copy == nullptr || copy->direction == plan::BusDirection::D2H)
      queue.mark(plan_.operations[id], id, copy == nullptr);
  }
  run_plan(queue, plan_, dependencies_);
  Seconds busy{};
  Seconds reached{};
  for (const plan::OperationId id : launches) {
    const auto [start, end] = queue.interval(id);
    busy += std::max(Seconds{}, end - std::max(start, reached));
    reached = std::max(reached, end);
  }
  return busy;
}

CallTimes Executor::time_calls() {
  CallTimes times;
  times.operations.reserve(plan_.operations.size());
  times.events.reserve(2 * plan_.operations.size());
  ClockedQueue queue{*this, times};
  run_plan(queue, plan_, dependencies_);
  rethrow_host_failure();
  return times;
}

void Executor::rethrow_host_failure() {
  std::exception_ptr first;
  for (auto& [operation, call] : host_calls_) {
    const std::exception_ptr failure = std::exchange(call.failure, nullptr);
    if (!first) first = failure;
  }
  if (first) std::rethrow_exception(first);
}

void Executor::enqueue_joined(Queue& queue) {
  const std::size_t origin = plan_.operations.front().stream;
  const auto join = [&](std::size_t from, std::size_t to) {
    if (from == to || queue.enter(to) == nullptr || queue.enter(from) == nullptr) return;
    Event& joint = streams_[from].joint;
    if (!joint) joint = make_event();
    queue.record(joint, from);
    queue.wait(to, joint);
  };
  for (std::size_t stream = 0; stream < streams_.size(); ++stream) join(origin, stream);
  enqueue_plan(queue, plan_, dependencies_);
  for (std::size_t stream = 0; stream < streams_.size(); ++stream) join(stream, origin);
  queue.enter(origin);
}

GraphExec Executor::capture() {
  Queue queue{*this, false};
  return capture_graph(queue.enter(plan_.operations.front().stream),
                       [&] { enqueue_joined(queue); });
}

}  // namespace overlap::runtime
