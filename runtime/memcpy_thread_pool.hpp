#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace overlap::runtime {

/// Threads that share one memcpy, since a single core moves a fifth of what the bus can.
class MemcpyThreadPool {
 public:
  MemcpyThreadPool();
  MemcpyThreadPool(const MemcpyThreadPool&) = delete;
  MemcpyThreadPool& operator=(const MemcpyThreadPool&) = delete;
  ~MemcpyThreadPool();

  /// The caller works too, and returns when all is copied.
  void copy(std::byte* to, const std::byte* from, std::size_t size);

 private:
  void serve();
  void take_parts();

  std::mutex one_at_a_time_;
  std::byte* to_ = nullptr;
  const std::byte* from_ = nullptr;
  std::size_t size_ = 0;
  // A part is claimed by counting this down. While any is unfinished, the task cannot change.
  std::atomic<std::ptrdiff_t> unclaimed_{0};
  std::atomic<std::ptrdiff_t> unfinished_{0};
  std::atomic<unsigned> task_{0};
  std::atomic<bool> stopping_{false};
  std::vector<std::jthread> threads_;
};

}  // namespace overlap::runtime
