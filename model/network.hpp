#pragma once

#include "model/outline.hpp"
#include "model/timeline.hpp"

namespace overlap::model {

/// A full-duplex link between the data's owner and the GPU's host.
struct Network {
  Rate rate;
  Seconds latency{};  // one way
};

/// Simulates a plan with the network as a further stage at each end. Inputs are sent once, in the
/// order that the plan needs them, and each result is sent back as soon as it is on the host.
Timeline simulate_behind(const Network& network, std::span<const Profile> profiles,
                         const Workload& workload, const plan::Plan& plan, Outline outline);

}  // namespace overlap::model
