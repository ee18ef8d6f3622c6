#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "plan/transfers.hpp"
#include "runtime/buffers.hpp"
#include "runtime/resources.hpp"
#include "runtime/run_plan.hpp"

namespace overlap::runtime {

/// What it takes to run any plan of one workload on one device. It owns nothing.
struct Context {
  const Launcher& launcher;
  const BufferAddresses& memory;
  StreamPool& streams;
  std::optional<int> gpu;  // by default, the current one

  /// Waits for all that is in flight, and ignores errors.
  void drain() const noexcept {
    streams.drain();
    if (auto& stager = *memory.callback_stager) stager->drain();
  }
};

/// The host's time in each call of a run.
struct CallTimes {
  std::vector<Seconds> operations;  // in plan order
  std::vector<Seconds> events;      // records and waits
};

/// Runs one plan on the GPU, as often as asked. Events and the graph are made once, here.
class Executor {
 public:
  Executor(Context context, plan::Plan plan,
           plan::Submission submission = plan::Submission::Streams)
      : Executor(std::vector{context}, std::move(plan), submission) {}
  /// With a context for each of the plan's devices.
  Executor(std::vector<Context> contexts, plan::Plan plan,
           plan::Submission submission = plan::Submission::Streams);
  Executor(Executor&&) = default;

  RunTime run();
  /// Enqueues a run after the last one and after `start`, if that is not null, and calls `follow`
  /// with the stream on which it ends. It is for a plan on one device, with no host task.
  void submit(const Event& start, const std::function<void(cudaStream_t)>& follow);
  /// Runs call by call, with a timing event on each side of every operation. Those cost the host
  /// and the device a few microseconds each, so a trace is never one of the timed samples.
  std::vector<plan::Interval> trace();
  /// Runs with a timing event only where a task last uses a stream. Returns when each task ended.
  std::vector<Seconds> time_tasks();
  /// Enqueues each operation when the gate lets it, and tells the gate of each end. Returns the
  /// time for which any launch was running. It is for a plan on one device, with nothing staged.
  Seconds run_gated(plan::Gate& gate);
  /// Runs call by call, and reads the clock after each.
  CallTimes time_calls();

  [[nodiscard]] const plan::Plan& plan() const { return plan_; }

 private:
  class Queue;
  class TracingQueue;
  class GatedQueue;
  class ClockedQueue;

  struct DeviceStream {
    cudaStream_t stream = nullptr;  // null if the plan skips its number
    std::optional<int> gpu;
    Event joint;  // by which another stream follows it
  };
  /// A task for the CPU, which the driver's thread runs when its stream gets there.
  struct HostCall {
    std::function<void()> work;
    std::exception_ptr failure;
  };

  /// The plan's other streams fork from its first, and join it again.
  void enqueue_joined(Queue& queue);
  [[nodiscard]] GraphExec capture();
  void rethrow_host_failure();

  std::vector<Context> contexts_;
  plan::Plan plan_;
  plan::Dependencies dependencies_;
  std::vector<DeviceStream> streams_;
  std::vector<Event> events_;  // by operation; null where none waits
  std::map<const plan::Operation*, HostCall> host_calls_;
  /// Whether a step may write what a later one reads on the host, so that staging must keep order.
  bool rewrites_on_host_ = false;
  GraphExec graph_;
};

}  // namespace overlap::runtime
