#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "overlap/runtime/sequence.hpp"

namespace overlap {

using TimedRun = std::function<RunTime()>;

/// Has Google Benchmark take `repetitions` samples of each run, all in one shuffled order, so that
/// a drifting bus favours none. `between` is called before each sample.
std::vector<std::vector<Seconds>> sample_interleaved(std::span<const TimedRun> runs,
                                                     int repetitions,
                                                     const std::function<void()>& between);

/// Google Benchmark's description of the host, as a JSON object.
std::string describe_host();

}  // namespace overlap
