#include "runtime/memcpy_thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include <sched.h>
#include <unistd.h>

#include "overlap/plan/region.hpp"

namespace overlap::runtime {
namespace {

constexpr std::size_t part_size = (128_KiB).count();
constexpr unsigned most_threads = 12;
/// Waking a thread takes as long as its share of a block, so it stays up for the next one.
constexpr std::chrono::microseconds spin_time{300};

unsigned allowed_cores() {
  cpu_set_t cores;
  return sched_getaffinity(getpid(), sizeof cores, &cores) == 0
             ? CPU_COUNT(&cores)
             : std::thread::hardware_concurrency();
}

}  // namespace

MemcpyThreadPool& MemcpyThreadPool::get() {
  // Never destroyed, since a static runner may outlast it.
  static MemcpyThreadPool& pool = *new MemcpyThreadPool;
  return pool;
}

MemcpyThreadPool::MemcpyThreadPool() {
  const unsigned count = std::min(most_threads, allowed_cores() * 3 / 4);
  for (unsigned i = 1; i < count; ++i) std::thread{[this] { serve(); }}.detach();
}

void MemcpyThreadPool::copy(const Memcpy2D& task) {
  const std::scoped_lock lock{one_at_a_time_};
  task_ = task;
  const auto parts = static_cast<std::ptrdiff_t>(ceil_div(task.width * task.height, part_size));
  unfinished_ = parts;
  unclaimed_ = parts;
  if (parts > 1) {
    ++tasks_;
    tasks_.notify_all();
  }
  take_parts();
  while (unfinished_ > 0) std::this_thread::yield();
}

void MemcpyThreadPool::serve() {
  for (unsigned seen = 0;; take_parts()) {
    const auto spin_until = std::chrono::steady_clock::now() + spin_time;
    while (tasks_ == seen && std::chrono::steady_clock::now() < spin_until)
      std::this_thread::yield();
    tasks_.wait(seen);
    seen = tasks_;
  }
}

void MemcpyThreadPool::take_parts() {
  for (std::ptrdiff_t part = 0; (part = --unclaimed_) >= 0; --unfinished_) {
    const auto [to, to_pitch, from, from_pitch, width, height] = task_;
    std::size_t at = static_cast<std::size_t>(part) * part_size;
    for (const std::size_t end = std::min(at + part_size, width * height); at < end;) {
      const std::size_t row = at / width;
      const std::size_t column = at % width;
      const std::size_t size = std::min(end - at, width - column);
      std::memcpy(to + row * to_pitch + column, from + row * from_pitch + column, size);
      at += size;
    }
  }
}

}  // namespace overlap::runtime
