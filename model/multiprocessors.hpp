#pragma once

#include <vector>

#include "model/outline.hpp"

namespace overlap::model {

/// Where the blocks of thin launches land: those with at most one block per SM. A block stays where
/// it was put, so one multiprocessor can have a queue while others idle, which sharing the GPU as a
/// fluid does not show.
class Multiprocessors {
 public:
  /// Deals out the blocks of a launch that starts now, and returns the soonest that all can end.
  /// For any other step than a thin launch, that is zero.
  Seconds place(const Step& launch, Seconds now);

 private:
  std::vector<std::vector<Seconds>> ends_;  // of each one's blocks, oldest first
};

}  // namespace overlap::model
