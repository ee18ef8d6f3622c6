#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "overlap/runtime/executor.hpp"

namespace overlap {

using StreamPools = std::map<int, StreamPool>;  // by GPU

/// A launcher and device memory for a problem on each of some GPUs. One may be listed twice.
class Venue {
 public:
  /// Each gets the room that `room` needs.
  Venue(const Problem& problem, const Arrays& host, const Plan& room, std::span<const int> gpus,
        StreamPools& streams);
  Venue(const Venue&) = delete;
  Venue& operator=(const Venue&) = delete;

  [[nodiscard]] const std::vector<Stage>& stages() const { return stages_; }
  void poison() const;

 private:
  std::deque<Launcher> launchers_;
  std::deque<Lodging> lodgings_;
  std::vector<Stage> stages_;
};

int current_gpu();

}  // namespace overlap
