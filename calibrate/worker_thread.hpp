#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace overlap::calibrate {

/// A thread that runs tasks in order. CUDA's current device and a NUMA binding belong to a thread,
/// and a binding can only narrow, so each GPU needs a thread of its own.
class WorkerThread {
 public:
  WorkerThread() = default;
  WorkerThread(const WorkerThread&) = delete;
  WorkerThread& operator=(const WorkerThread&) = delete;
  /// Finishes the tasks first.
  ~WorkerThread();

  /// The future throws what the task threw.
  std::future<void> start(std::function<void()> task);
  void run(std::function<void()> task) { start(std::move(task)).get(); }

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> tasks_;
  bool closing_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace overlap::calibrate
