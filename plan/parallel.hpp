#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

#include "overlap/plan/region.hpp"

namespace overlap::plan {

/// Calls `task(i)` for each i below `count`, on all cores.
template <class Task>
void parallel_for(std::size_t count, const Task& task) {
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) task(i);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < std::min<std::size_t>(count, std::thread::hardware_concurrency());
       ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& helper : helpers) helper.get();
}

/// Calls `task(row, columns)` over a grid, in parts large enough to be worth a thread.
template <class Task>
void parallel_for_rows(std::size_t rows, std::size_t columns, const Task& task) {
  constexpr std::size_t grain = 1U << 18U;
  const std::size_t cells = rows * columns;
  parallel_for(ceil_div(cells, grain), [&](std::size_t part) {
    const std::size_t end = std::min(cells, (part + 1) * grain);
    for (std::size_t cell = part * grain; cell < end;) {
      const std::size_t first = cell % columns;
      const std::size_t count = std::min(columns - first, end - cell);
      task(cell / columns, Range{first, first + count});
      cell += count;
    }
  });
}

}  // namespace overlap::plan
