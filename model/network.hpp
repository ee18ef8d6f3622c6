#pragma once

#include "model/outline.hpp"
#include "model/timeline.hpp"

namespace overlap::model {

/// The link between the data's owner and the GPU's host. As on the bus, `h2d` is towards the GPU.
struct Network {
  Duplex alone;
  Duplex at_once;
  Seconds latency{};      // one way
  Seconds per_message{};  // of many in a row, beyond its bytes' time
  double pitched = 1;     // the share of its rate that it keeps on short rows that lie apart
  bool is_measured = false;

  /// A row of this length or more is a message of its own, which costs less than packing it.
  static constexpr Bytes long_row = 64_KiB;

  static Network full_duplex(Rate rate, Seconds latency) {
    return {{rate, rate}, {rate, rate}, latency};
  }
  /// The least time in which it can carry that.
  [[nodiscard]] Seconds floor_time(Volume volume) const;
};

/// Simulates a plan with the network as a further bus, on which inputs arrive in the order that the
/// plan needs them, and each result goes back as soon as it is on the host. All GPUs share it.
Timeline simulate_behind(const Network& network, std::span<const Profile> profiles,
                         const Workload& workload, const plan::Plan& plan, const Outline& outline);

}  // namespace overlap::model
