#pragma once

#include <chrono>

#include "plan/plan.hpp"

// The order of calls that runs and times a plan. It needs no CUDA, so tests run it on a fake.
// A queue has wait(stream, operation), submit(operation), record(operation, stream),
// synchronize(stream) and drain().

namespace overlap::runtime {

struct RunTime {
  Seconds enqueue{};  // until the last call that enqueues has returned
  Seconds total{};    // until the results are in host memory
};

template <class Queue>
void enqueue_plan(Queue& queue, const plan::Plan& plan, const plan::Dependencies& dependencies) {
  for (plan::OperationId id = 0; id < plan.operations.size(); ++id) {
    const plan::Operation& operation = plan.operations[id];
    for (const plan::OperationId awaited : operation.waits) queue.wait(operation.stream, awaited);
    queue.submit(operation);
    if (dependencies.signals[id]) queue.record(id, operation.stream);
  }
}

/// The one way that times are taken: the host's steady clock, from before the first enqueue.
template <class Clock = std::chrono::steady_clock, class Enqueue, class Finish>
RunTime time_on_host(const Enqueue& enqueue, const Finish& finish) {
  const auto start = Clock::now();
  enqueue();
  const auto enqueued = Clock::now();
  finish();
  return {enqueued - start, Clock::now() - start};
}

template <class Clock = std::chrono::steady_clock, class Queue>
RunTime run_plan(Queue& queue, const plan::Plan& plan, const plan::Dependencies& dependencies) {
  try {
    return time_on_host<Clock>([&] { enqueue_plan(queue, plan, dependencies); },
                               [&] {
                                 for (const plan::OperationId sink : dependencies.sinks) {
                                   queue.synchronize(plan.operations[sink].stream);
                                 }
                               });
  } catch (...) {
    queue.drain();  // the caller may free the buffers next
    throw;
  }
}

/// Under this, the host's own state shows in a run's time.
constexpr Seconds short_run = std::chrono::milliseconds{2};

/// Takes one sample. A short run that follows other work finds the host's caches cold, which a
/// user's loop would not, so it is taken again.
template <class Run>
RunTime take_sample(const Run& run) {
  const RunTime first = run();
  return first.total < short_run ? run() : first;
}

}  // namespace overlap::runtime
