#include "runtime/memcpy_thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "overlap/plan/region.hpp"

namespace overlap::runtime {
namespace {

constexpr std::size_t part_size = (128_KiB).count();
constexpr unsigned most_threads = 12;
/// Waking a thread takes as long as its share of a block, so it stays up for the next one.
constexpr std::chrono::microseconds spin_time{300};

}  // namespace

MemcpyThreadPool::MemcpyThreadPool() {
  const unsigned count = std::min(most_threads, std::thread::hardware_concurrency() * 3 / 4);
  for (unsigned i = 1; i < count; ++i) threads_.emplace_back([this] { serve(); });
}

MemcpyThreadPool::~MemcpyThreadPool() {
  stopping_ = true;
  ++task_;
  task_.notify_all();
}

void MemcpyThreadPool::copy(std::byte* to, const std::byte* from, std::size_t size) {
  const std::scoped_lock lock{one_at_a_time_};
  to_ = to;
  from_ = from;
  size_ = size;
  const auto parts = static_cast<std::ptrdiff_t>(ceil_div(size, part_size));
  unfinished_ = parts;
  unclaimed_ = parts;
  if (parts > 1) {
    ++task_;
    task_.notify_all();
  }
  take_parts();
  while (unfinished_ > 0) std::this_thread::yield();
}

void MemcpyThreadPool::serve() {
  for (unsigned seen = 0; !stopping_; take_parts()) {
    const auto spin_until = std::chrono::steady_clock::now() + spin_time;
    while (task_ == seen && std::chrono::steady_clock::now() < spin_until)
      std::this_thread::yield();
    task_.wait(seen);
    seen = task_;
  }
}

void MemcpyThreadPool::take_parts() {
  for (std::ptrdiff_t part = 0; (part = --unclaimed_) >= 0; --unfinished_) {
    const std::size_t offset = static_cast<std::size_t>(part) * part_size;
    std::memcpy(to_ + offset, from_ + offset, std::min(part_size, size_ - offset));
  }
}

}  // namespace overlap::runtime
