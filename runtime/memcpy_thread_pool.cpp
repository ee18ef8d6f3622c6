#include "runtime/memcpy_thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <thread>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "machine/system.hpp"
#include "overlap/plan/region.hpp"

namespace overlap::runtime {
namespace {

constexpr std::size_t part_size = (64_KiB).count();
/// Less is copied by the caller before the others would have woken.
constexpr std::size_t least_shared = (384_KiB).count();
constexpr unsigned most_threads = 12;
/// Waking a thread takes as long as its share of a block, so it stays up for the next one.
constexpr std::chrono::microseconds spin_time{300};

/// With non-temporal stores. The GPU reads what lies in many cores' caches at half the rate.
void copy_past_cache(std::byte* to, const std::byte* from, std::size_t size) {
  std::size_t done = 0;
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics)
  using Vector = __m128i;
  done = std::min<std::size_t>(size, -reinterpret_cast<std::uintptr_t>(to) % sizeof(Vector));
  std::memcpy(to, from, done);
  constexpr std::size_t line = 64;
  for (; done + line <= size; done += line) {
    // The core's own prefetcher stops at the end of each page.
    __builtin_prefetch(from + std::min(done + 16 * line, size));
    for (std::size_t at = done; at < done + line; at += sizeof(Vector)) {
      _mm_stream_si128(reinterpret_cast<Vector*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const Vector*>(from + at)));
    }
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif
  std::memcpy(to + done, from + done, size - done);
}

/// `bytes` counts through the rows, without what lies between them.
void copy_part(const Memcpy2D& task, Range bytes, bool past_cache = false) {
  for (std::size_t at = bytes.begin; at < bytes.end;) {
    const std::size_t row = at / task.width;
    const std::size_t column = at % task.width;
    const std::size_t size = std::min(bytes.end - at, task.width - column);
    std::byte* const to = task.to + row * task.to_pitch + column;
    const std::byte* const from = task.from + row * task.from_pitch + column;
    if (past_cache) {
      copy_past_cache(to, from, size);
    } else {
      std::memcpy(to, from, size);
    }
    at += size;
  }
#ifdef __SSE2__
  if (past_cache) _mm_sfence();
#endif
}

}  // namespace

MemcpyThreadPool& MemcpyThreadPool::get() {
  // Never destroyed, since a static runner may outlast it.
  static MemcpyThreadPool& pool = *new MemcpyThreadPool;
  return pool;
}

MemcpyThreadPool::MemcpyThreadPool()
    : threads_(std::min((machine::allowed_cores() * 3 + 2) / 4, most_threads)) {}

void MemcpyThreadPool::copy(const Memcpy2D& task) {
  const std::size_t size = task.width * task.height;
  if (threads_ == 1 || size < least_shared) return copy_part(task, {0, size});
  std::call_once(started_, [this] {
    for (unsigned i = 1; i < threads_; ++i) std::thread{[this] { serve(); }}.detach();
  });
  const std::scoped_lock lock{one_at_a_time_};
  task_ = task;
  const auto parts = static_cast<std::ptrdiff_t>(ceil_div(size, part_size));
  unfinished_ = parts;
  unclaimed_ = parts;
  ++tasks_;
  tasks_.notify_all();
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
    const std::size_t first = static_cast<std::size_t>(part) * part_size;
    copy_part(task_, {first, std::min(first + part_size, task_.width * task_.height)},
              task_.is_for_gpu);
  }
}

}  // namespace overlap::runtime
