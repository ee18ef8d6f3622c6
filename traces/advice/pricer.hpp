#pragma once

#include <array>
#include <map>

#include "traces/advice/advice.hpp"
#include "traces/changes/changes.hpp"

namespace overlap::traces {

/// Gives the program's copies the times of another bus.
void move_to_bus(Program& program, const model::Profile& profile);

/// What some changes did to a program.
struct Outcome {
  Seconds time{};  // without what is paid once
  std::map<Change, Effect> effects;
  const Pinning* pinning = nullptr;
  const Repeats* repeats = nullptr;

  [[nodiscard]] Seconds once() const { return pinning != nullptr ? pinning->cost : Seconds{}; }
};

/// Replays a window of a trace, and again with changes. A long one is replayed a part at a time,
/// and changes are priced on a few of the parts, drawn by the time that they spend on copies and
/// calls.
class Pricer {
 public:
  /// With `moves`, the copies take the profile's times and not their own. The trace must outlive
  /// it.
  Pricer(const Trace& trace, const Window& window, model::Profile profile, bool moves,
         bool counts_once);

  [[nodiscard]] Seconds replayed() const { return replayed_; }
  [[nodiscard]] const TimeByUse& spent() const { return spent_; }
  [[nodiscard]] bool is_sampled() const { return is_sampled_; }

  struct Trial {
    Changes changes;
    bool is_proven = true;  // see `find_repeats`
  };
  /// Nothing if one of the changes finds no place. It lasts as long as this does.
  std::optional<Outcome> price(const Trial& trial);
  /// The outcome's time with the host and the bus as fast as they may be, and as slow.
  std::array<Seconds, 2> price_at_ends(const Trial& trial);

  /// Of the part with the most to gain.
  [[nodiscard]] Picture draw_recorded() const {
    return picture_as_recorded(trace_, samples_.front().program);
  }
  Picture draw(Changes changes);

 private:
  struct Sample {
    Program program;
    Seconds time;
    double weight;  // how many parts it stands for
  };

  [[nodiscard]] Program part(const Window& window) const;
  /// Adds what the changes did to `outcome`.
  Program changed(const Sample& sample, const Trial& trial, Outcome& outcome);
  /// What putting `outline` in the sample's place adds to the whole window's time.
  [[nodiscard]] Seconds time_added(const Sample& sample, const model::Outline& outline) const;

  const Trace& trace_;
  Window window_;
  model::Profile profile_;
  bool moves_;
  bool counts_once_;
  Excerpts excerpts_;

  Seconds replayed_{};
  TimeByUse spent_{};
  bool is_sampled_ = false;
  std::vector<Sample> samples_;
  std::map<bool, Repeats> repeats_;  // by whether they are proven
  std::map<std::pair<bool, bool>, Pinning>
      pinnings_;  // by whether they serve others, and follow `keep`
};

}  // namespace overlap::traces
