#include "calibrate/worker_thread.hpp"

#include <utility>

namespace overlap::calibrate {

WorkerThread::~WorkerThread() {
  {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

std::future<void> WorkerThread::start(std::function<void()> task) {
  const std::scoped_lock lock{mutex_};
  tasks_.emplace_back(std::move(task));
  changed_.notify_one();
  return tasks_.back().get_future();
}

void WorkerThread::serve() {
  while (true) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace overlap::calibrate
