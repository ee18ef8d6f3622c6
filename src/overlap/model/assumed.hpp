#pragma once

#include <optional>
#include <string>
#include <vector>

#include "overlap/model/profile.hpp"

namespace overlap {

/// Figures for a bus that a user has from a paper, a data sheet or a "what if".
struct BusFigures {
  std::optional<Rate> in;
  std::optional<Rate> out;
  std::optional<Rate> in_duplex;  // while the other direction is busy
  std::optional<Rate> out_duplex;
  std::optional<Seconds> latency;  // of a tiny copy, as the host sees it
  std::optional<DeviceClass> device_class;
};

struct AssumedProfile {
  Profile profile;
  std::vector<std::string> assumptions;
};

/// A profile from the figures alone, which must give both rates.
AssumedProfile assume_profile(const BusFigures& figures);

/// A measured profile, scaled to agree with whichever figures are given.
AssumedProfile adjust_profile(Profile profile, const BusFigures& figures);

}  // namespace overlap
