#include "overlap/runtime/executor.hpp"

#include <utility>

namespace overlap {

class Executor::Queue {
 public:
  explicit Queue(const Executor& owner) : stage_(owner.stage_), events_(owner.events_) {}
  virtual ~Queue() = default;

  void wait(std::size_t stream, OperationId awaited) {
    OVERLAP_CUDA(cudaStreamWaitEvent(stage_.streams[stream], events_[awaited].get()));
  }
  virtual void submit(const Operation& operation) {
    cudaStream_t stream = stage_.streams[operation.stream];
    if (const auto* launch = std::get_if<Launch>(&operation.action)) {
      stage_.launcher(*launch, stage_.memory.seen_by(*launch), stream);
      OVERLAP_CUDA(cudaGetLastError());
    } else {
      stage_.memory.enqueue(std::get<Copy>(operation.action), stream);
    }
  }
  void record(OperationId id, std::size_t stream) { record(events_[id], stream); }
  void record(const Event& event, std::size_t stream) {
    OVERLAP_CUDA(cudaEventRecord(event.get(), stage_.streams[stream]));
  }
  void synchronize(std::size_t stream) {
    OVERLAP_CUDA(cudaStreamSynchronize(stage_.streams[stream]));
  }
  void drain() {
    stage_.streams.drain();
    if (stage_.memory.stager) stage_.memory.stager->drain();
  }

 private:
  Stage stage_;
  const std::vector<Event>& events_;
};

class Executor::TracingQueue : public Queue {
 public:
  explicit TracingQueue(const Executor& owner)
      : Queue(owner), marks_(2 * owner.plan_.operations.size()) {
    for (Event& mark : marks_) mark = make_timing_event();
  }

  void submit(const Operation& operation) override {
    record(marks_[next_++], operation.stream);
    Queue::submit(operation);
    record(marks_[next_++], operation.stream);
  }

  [[nodiscard]] std::vector<Interval> intervals() const {
    std::vector<Interval> intervals;
    for (std::size_t i = 0; i < marks_.size(); i += 2) {
      OVERLAP_CUDA(cudaEventSynchronize(marks_[i + 1].get()));
      intervals.push_back({elapsed(marks_[0], marks_[i]), elapsed(marks_[0], marks_[i + 1])});
    }
    return intervals;
  }

 private:
  std::vector<Event> marks_;
  std::size_t next_ = 0;
};

Executor::Executor(Stage stage, Plan plan, Submission submission)
    : stage_(stage), plan_(std::move(plan)), wiring_(Wiring::of(plan_.operations)) {
  for (const bool signals : wiring_.signals) events_.push_back(signals ? make_event() : nullptr);
  static_cast<void>(stage_.streams[wiring_.streams - 1]);  // made now, outside any timing
  if (submission == Submission::Graph) graph_ = capture();
}

RunTime Executor::run() {
  Queue queue{*this};
  if (!graph_) return run_plan(queue, plan_, wiring_);
  return time_on_host([&] { OVERLAP_CUDA(cudaGraphLaunch(graph_.get(), stage_.streams[0])); },
                      [&] { queue.synchronize(0); });
}

std::vector<Interval> Executor::trace() {
  TracingQueue queue{*this};
  run_plan(queue, plan_, wiring_);
  return queue.intervals();
}

GraphExec Executor::capture() {
  Queue queue{*this};
  cudaStream_t origin = stage_.streams[0];
  const Event joint = make_event();
  const auto join = [&](std::size_t from, std::size_t to) {
    queue.record(joint, from);
    OVERLAP_CUDA(cudaStreamWaitEvent(stage_.streams[to], joint.get()));
  };

  cudaGraph_t captured = nullptr;
  OVERLAP_CUDA(cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal));
  try {
    for (std::size_t stream = 1; stream < wiring_.streams; ++stream) join(0, stream);
    enqueue_plan(queue, plan_, wiring_);
    for (std::size_t stream = 1; stream < wiring_.streams; ++stream) join(stream, 0);
  } catch (...) {
    ignore_cuda(cudaStreamEndCapture(origin, &captured));  // or the streams stay unusable
    const CapturedGraph discarded{captured};
    throw;
  }
  OVERLAP_CUDA(cudaStreamEndCapture(origin, &captured));
  const CapturedGraph graph{captured};

  cudaGraphExec_t instance = nullptr;
  OVERLAP_CUDA(cudaGraphInstantiate(&instance, graph.get()));
  return GraphExec{instance};
}

}  // namespace overlap
