#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "model/profile.hpp"

// Where calibration cannot measure one path beside another, it stores a stand-in for the model to
// use. A table shows a word in the place of such a rate.

namespace overlap::model {

/// The shares of its rate alone that a path is given.
inline constexpr double share_in_turn = 0.5;
inline constexpr double share_if_stalled = 0.01;

inline constexpr std::string_view in_turn_word = "in turn";
inline constexpr std::string_view stalled_word = "stalled";

/// Whether these rates stand for two transfers that never ran at once.
inline bool ran_in_turn(Duplex alone, Duplex together) {
  constexpr double rounding = 2e-5;  // of a file's six digits
  return std::abs(together.h2d / alone.h2d - share_in_turn) < rounding &&
         std::abs(together.d2h / alone.d2h - share_in_turn) < rounding;
}

/// The word for `path` beside `other`, unless that rate was measured.
inline std::optional<std::string_view> stand_in_word(const Profile& profile, Path path,
                                                     Path other) {
  const PerPath<Rate>& own = profile.paths[path].beside;
  const PerPath<Rate>& its = profile.paths[other].beside;
  // A stand-in may be a share of an early estimate of the rate alone. It is then the same beside
  // several paths, as no measured rate is.
  const auto is_near = [](double share, double to) { return std::abs(share / to - 1) < 0.15; };
  const bool repeats = std::ranges::count(own.values, own[other]) > 1 ||
                       std::ranges::count(its.values, its[path]) > 1;
  const double share = own[other] / own[path];
  if (ran_in_turn({own[path], its[other]}, {own[other], its[path]}) ||
      (repeats && is_near(share, share_in_turn) && is_near(its[path] / its[other], share_in_turn)))
    return in_turn_word;
  if (is_near(share, share_if_stalled)) return stalled_word;
  return std::nullopt;
}

}  // namespace overlap::model
