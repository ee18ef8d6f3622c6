#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <map>

#include "runtime/run_plan.hpp"

// A core that runs two hardware threads takes half as long again over CUDA's calls while the other
// one is busy. On a shared host that comes and goes within a second, so that a short run's median
// would be a matter of luck.

namespace overlap::runtime {

/// The times of two fixed loops.
struct CoreReading {
  Seconds branchy;  // needs the core's front end as a driver does, so a second thread slows it
  Seconds serial;   // leaves the core all but idle, so it follows the clock alone

  [[nodiscard]] double slowdown() const { return branchy / serial; }
};

/// Learns, from all readings so far, the ratio that a core shows when its other thread is idle.
class SlowdownHistogram {
 public:
  void add(double slowdown) {
    ++counts_[std::lround(std::log(slowdown) / step)];
    ++total_;
  }

  /// Not quite the least, since a change of clock between the two loops makes an outlier.
  [[nodiscard]] double quiet() const {
    constexpr std::size_t outliers_one_in = 200;
    auto bin = counts_.begin();
    for (std::size_t seen = bin->second; seen < total_ / outliers_one_in; seen += bin->second)
      ++bin;
    return std::exp(static_cast<double>(bin->first) * step);
  }

 private:
  static constexpr double step = 0.01;

  std::map<long, std::size_t> counts_;  // by the logarithm, in steps
  std::size_t total_ = 0;
};

/// Keeps the calling thread on a core that it has to itself. It needs no real cores, so tests run
/// it on a fake. A host has now(), read_core() and next_core().
template <class Host>
class CoreSearch {
 public:
  /// Tours the cores, to learn what a quiet one is like.
  explicit CoreSearch(Host& host, Seconds tour = longest_search) : host_(host) {
    for (const Seconds end = host_.now() + tour; host_.now() < end; host_.next_core()) {
      is_quiet();
    }
    last_search_ = host_.now();
  }

  /// Returns whether it found one. It gives up rather than take over a third of all the time, so
  /// that a host with no quiet core is still measured.
  bool settle() {
    const Seconds start = host_.now();
    const Seconds end = start + std::min(longest_search, spare_ + (start - last_search_) / 2);
    bool found = is_quiet();
    for (; !found && host_.now() < end; found = is_quiet()) host_.next_core();
    last_search_ = host_.now();
    spare_ = end - last_search_;
    return found;
  }

  /// A short sample is taken again if its core was shared by the end. Its own time has no say.
  template <class Run>
  RunTime sample(const Run& run) {
    for (int attempt = 1;; ++attempt) {
      const bool began_quiet = settle();
      const RunTime time = take_sample(run);
      if (!began_quiet || time.total >= short_run || attempt == 3 || is_quiet()) return time;
    }
  }

 private:
  static constexpr Seconds longest_search = std::chrono::milliseconds{50};

  bool is_quiet() {
    // Quiet cores read within an eighth of each other, and shared ones a quarter higher or more.
    constexpr double threshold = 1.18;
    const double slowdown = host_.read_core().slowdown();
    histogram_.add(slowdown);
    return slowdown < threshold * histogram_.quiet();
  }

  Host& host_;
  SlowdownHistogram histogram_;
  Seconds last_search_{};
  Seconds spare_ = longest_search;
};

}  // namespace overlap::runtime
