#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include <sys/mman.h>

namespace overlap::kernels::market {

/// An empty vector with room. It asks for huge pages, which spare most of the faults of filling it.
template <class T>
std::vector<T> reserved(std::size_t count) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  std::vector<T> vector;
  vector.reserve(count);
  void* start = vector.data();
  std::size_t size = count * sizeof(T);
  if (std::align(huge_page, huge_page, start, size) != nullptr) madvise(start, size, MADV_HUGEPAGE);
  return vector;
}

template <class T>
std::vector<T> zeros(std::size_t count) {
  std::vector<T> vector = reserved<T>(count);
  vector.resize(count);
  return vector;
}

/// A list that grows by whole blocks. A vector would need room for a second copy to grow, and the
/// blocks of a deque are too small to read back at the speed of memory.
template <class T>
class Pile {
 public:
  void push(const T& item) {
    if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) grow();
    blocks_.back().push_back(item);
  }

  template <class TaskLaunches>
  void for_each(TaskLaunches visit) const {
    for (const std::vector<T>& block : blocks_) std::ranges::for_each(block, visit);
  }

 private:
  void grow() {
    constexpr std::size_t first = 64;
    constexpr std::size_t doublings = 13;
    blocks_.push_back(reserved<T>(first << std::min(blocks_.size(), doublings)));
  }

  std::vector<std::vector<T>> blocks_;
};

}  // namespace overlap::kernels::market
