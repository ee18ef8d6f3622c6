#pragma once

#include <optional>

#include "model/outline.hpp"
#include "model/profile.hpp"

namespace overlap::model {

/// What is on the bus at one moment.
struct Demand {
  std::optional<Path> h2d;  // the copy under way, if any
  std::optional<Path> d2h;
  // The kernels' mapped traffic, as a share of its path's rate alone. It may be more than 1.
  double loads = 0;
  double stores = 0;
  std::optional<double> copy_keeps;  // the least that a probed launch left to an H2D copy
};

/// How many other GPUs are moving data each way. One that does so at half its rate counts half.
struct Neighbours {
  double h2d = 0;
  double d2h = 0;
};

/// The speed of each party, as a share of what it asked for.
struct Grant {
  double h2d = 1;
  double d2h = 1;
  double kernels = 1;
  Seconds queueing{};  // for a copy's set-up
};

/// The laws of the bus, read off a profile: how long traffic takes alone, and how it shares.
class Bus {
 public:
  /// A kernel that could fill its path this many times over presses on it as hard as any can.
  static constexpr double most_pressure = 2;

  Bus(const Profile& profile, Volume volume);

  static Path path_of(const Step& copy);
  [[nodiscard]] Seconds copy_time(const Step& copy) const;
  [[nodiscard]] Seconds mapped_time(const Traffic& traffic, Path path) const;
  /// The time of one kernel's loads and stores together, given that of each alone.
  [[nodiscard]] Seconds mixed_time(Seconds loads, Seconds stores) const;
  [[nodiscard]] Grant grant(const Demand& demand, Neighbours neighbours = {}) const;

 private:
  [[nodiscard]] Grant grant_on_own_link(const Demand& demand) const;
  [[nodiscard]] double offered_stores(const Demand& demand) const;
  [[nodiscard]] Seconds queueing(const Demand& demand) const;

  const Profile& profile_;
  Kept duplex_;
  PerPath<Rate> alone_;
  PerPath<Curve> by_size_;
  Curve mix_cost_;  // the bus time of loads and stores together over their sum, by the loads' share
  Curve copy_beside_stores_;  // the share that each keeps, by the stores offered
  Curve stores_beside_copy_;
};

}  // namespace overlap::model
