#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plan/plan.hpp"

namespace overlap::plan {

/// Proves a plan right in every order that its streams and waits allow, given that the workload's
/// footprints are true: each read follows the write that feeds it, on whichever side of the bus, no
/// task writes anything twice or out of bounds, and every output reaches the host. Describes the
/// first fault, if there is one.
std::optional<std::string> find_hazard(const Workload& workload, const Plan& plan);

/// Throws `InputError` with that description.
void require_safe(const Workload& workload, const Plan& plan);

/// Runs a plan on poisoned host memory with the CPU reference, in a legal order drawn from `seed`.
/// A launch sees only the regions that it declares, so this also tests the footprints.
/// Describes the first wrong result, if there is one.
std::optional<std::string> replay_on_host(const Problem& problem, const Plan& plan,
                                          std::uint64_t seed);

}  // namespace overlap::plan
