#pragma once

#include <bitset>

#include "model/outline.hpp"
#include "model/profile.hpp"

namespace overlap::model {

/// Which processes have what for one engine, at one moment.
struct EngineWork {
  std::bitset<max_processes> on_engine;  // a step that has the turn
  std::bitset<max_processes> ready;      // one that lacks only the turn
  std::bitset<max_processes> queued;     // one that follows at once upon another
};

/// Gives one engine to one process at a time, round robin. While another waits, a turn ends with
/// its slice, or as soon as the process has nothing queued. In that case what is on the engine is
/// let finish, but nothing more may join it.
class TimeSlicer {
 public:
  explicit TimeSlicer(TimeSlices costs) : costs_(costs) {}

  /// Returns when it would next act by itself.
  Seconds update(Seconds now, const EngineWork& work);
  [[nodiscard]] bool runs(std::size_t process, bool is_on_engine) const {
    return process == owner_ && state_ != State::Switching &&
           (state_ != State::Draining || is_on_engine);
  }

 private:
  enum class State : std::uint8_t { Idle, Switching, Open, Draining };

  TimeSlices costs_;
  State state_ = State::Idle;
  std::size_t owner_ = 0;
  Seconds slice_start_{};
};

}  // namespace overlap::model
