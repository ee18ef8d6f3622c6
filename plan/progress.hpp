#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace overlap::plan {

/// Hears what long work is doing, between timed runs. It may throw `Interrupted` to stop the work.
struct Progress {
  std::function<void(const std::string& activity)> listener;

  void operator()(const std::string& activity) const {
    if (listener) listener(activity);
  }
};

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace overlap::plan
