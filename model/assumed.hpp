#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/profile.hpp"

namespace overlap::model {

/// Figures for a bus that a user has from a paper, a data sheet or a "what if".
struct BusFigures {
  std::optional<Rate> h2d;
  std::optional<Rate> d2h;
  std::optional<Rate> h2d_duplex;  // while the other direction is busy
  std::optional<Rate> d2h_duplex;
  std::optional<Seconds> latency;  // of a tiny copy, as the host sees it
  std::optional<DeviceClass> device_class;
  std::optional<Rate> mapped_read;
  std::optional<Rate> mapped_write;
  std::optional<Rate> pageable_h2d;
  std::optional<Rate> pageable_d2h;
  bool into_new_arrays = false;  // pageable outputs are allocated for each run

  [[nodiscard]] bool has_numbers() const;
  /// With a pinned rate of twice the pageable one where only that is given, and any rate for a
  /// direction in which nothing crosses.
  [[nodiscard]] BusFigures completed_for(Volume volume) const;
};

struct AssumedProfile {
  Profile profile;
  std::vector<std::string> assumptions;
};

/// A profile from the figures alone, which must give both rates.
AssumedProfile assume_profile(const BusFigures& figures);

/// A measured profile, scaled to agree with whichever figures are given.
AssumedProfile adjust_profile(Profile profile, const BusFigures& figures);

}  // namespace overlap::model
