#pragma once

#include <span>
#include <utility>
#include <vector>

#include "model/outline.hpp"
#include "model/profile.hpp"
#include "strategies/strategy.hpp"

namespace overlap::model {

/// The GPUs to split the work over.
struct Gpus {
  std::span<const Profile> profiles;
  std::vector<int> identities;  // equal for a GPU that is listed twice; by default all differ

  Gpus(const Profile& only) : profiles(&only, 1) {}                 // NOLINT(*-explicit-*)
  Gpus(std::span<const Profile> each, std::vector<int> which = {})  // NOLINT(*-explicit-*)
      : profiles(each), identities(std::move(which)) {}

  /// A profile for each GPU, however often it is listed.
  [[nodiscard]] std::vector<Profile> distinct() const;
};

/// As parts of one. Throws `InputError` for too many GPUs, and unless each has a share or none has.
std::vector<double> checked_shares(std::vector<double> shares, std::size_t gpus);

/// The options, with what the model chooses for a strategy: each GPU's share of the work, unless
/// they have one for each, and, if the tasks are independent jobs, their order.
strategies::PlanOptions arrange(const Gpus& gpus, const Workload& workload, const TaskTimes& times,
                                Strategy strategy, strategies::PlanOptions options, bool reorders);

}  // namespace overlap::model
