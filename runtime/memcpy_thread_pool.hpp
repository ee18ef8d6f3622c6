#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>

namespace overlap::runtime {

/// The arguments of a `cudaMemcpy2D`.
struct Memcpy2D {
  std::byte* to = nullptr;
  std::size_t to_pitch = 0;
  const std::byte* from = nullptr;
  std::size_t from_pitch = 0;
  std::size_t width = 0;
  std::size_t height = 1;
  bool is_for_gpu = false;  // which will read `to` next
};

/// Threads that share one memcpy, since a single core moves a fifth of what the bus can.
class MemcpyThreadPool {
 public:
  /// The process has one, with threads for most of the cores that it may use.
  static MemcpyThreadPool& get();

  /// With the caller's.
  [[nodiscard]] unsigned threads() const { return threads_; }

  /// The caller works too, and returns when all is copied.
  void copy(const Memcpy2D& task);

 private:
  MemcpyThreadPool();
  [[noreturn]] void serve();
  void take_parts();

  unsigned threads_;
  std::once_flag started_;
  std::mutex one_at_a_time_;
  Memcpy2D task_;
  // A part is claimed by counting this down. While any is unfinished, the task cannot change.
  std::atomic<std::ptrdiff_t> unclaimed_{0};
  std::atomic<std::ptrdiff_t> unfinished_{0};
  std::atomic<unsigned> tasks_{0};
};

}  // namespace overlap::runtime
