#pragma once

#include <map>
#include <vector>

#include "runtime/executor.hpp"

namespace overlap::runtime {

/// The device's time for what `enqueue` puts on a stream, less that of an empty launch.
Seconds time_on_device(cudaStream_t stream, const std::function<void()>& enqueue);

/// Times a workload's kernels alone on one GPU, with every buffer on the device. A launch keeps its
/// shape and its pace, and nothing crosses the bus while it runs.
///
/// A kernel sees only data that it would see in a real run: each repetition starts again from the
/// host's inputs, and takes the tasks in order. The host's arrays are not written.
class KernelTimer {
 public:
  /// `serial` maps nothing and has at most one launch for each task, as an explicit plan does.
  /// `context` has room for it. Nothing else may use that room while the timer is in use.
  KernelTimer(const Workload& workload, Context context, plan::Plan serial);
  KernelTimer(const KernelTimer&) = delete;
  KernelTimer& operator=(const KernelTimer&) = delete;

  /// The time of each launch of the serial plan, by task.
  std::vector<Seconds> time_tasks();

  /// Times the launches that another plan has on one of its devices, and leaves the other devices'
  /// groups empty. An empty launch's time is taken off, since the profile holds that.
  plan::PlanTimes time_launches(const plan::Plan& plan, std::size_t device = 0);

  /// Runs the serial plan, and calls `visit` before each launch with the arrays that it is about to
  /// see. That may write whatever the launch will, and must leave what it reads as it was.
  void visit_launches(const std::function<void(const Launch&, const Arrays&)>& visit);

  [[nodiscard]] const Context& context() const { return context_; }

  /// Puts a lone kernel's inputs on the device, unless they are there unchanged.
  void load_inputs();

 private:
  template <class RunTask>
  void replay(const RunTask& run_task);

  Context context_;
  plan::Plan serial_;
  std::size_t tasks_;
  BufferSet written_;
  bool loaded_ = false;
  // As the context's, but with host memory of the timer's own for what the replay writes there.
  std::vector<Buffer> buffers_;
  BufferAddresses memory_;
  std::map<BufferId, std::vector<std::byte>> scratch_;
  std::map<BufferId, DeviceMemory> device_scratch_;  // likewise for the user's device arrays
};

}  // namespace overlap::runtime
