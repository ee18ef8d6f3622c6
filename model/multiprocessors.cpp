#include "model/multiprocessors.hpp"

#include <algorithm>

namespace overlap::model {

Seconds Multiprocessors::place(const Step& launch, Seconds now) {
  if (!launch.grid.thin()) return {};
  auto [blocks, multiprocessors] = launch.grid;
  ends_.resize(multiprocessors);
  for (auto& ends : ends_) std::erase_if(ends, [&](Seconds end) { return end <= now; });

  // The rest of a block's time is latency, which passes while older blocks run.
  const Seconds ready = now + launch.alone * (1 - launch.idle) - launch.block_time;
  Seconds last = now;
  // Each block goes to the first of those with the fewest, however much work those have left.
  for (std::size_t held = 0; blocks > 0; ++held) {
    for (auto& ends : ends_) {
      if (ends.size() != held || blocks == 0) continue;
      ends.push_back((held > 0 ? std::max(ready, ends.back()) : ready) + launch.block_time);
      last = std::max(last, ends.back());
      --blocks;
    }
  }
  return last;
}

}  // namespace overlap::model
