#pragma once

#include <span>
#include <string>

#include "overlap/analysis/fleet.hpp"
#include "overlap/cli/output.hpp"

namespace overlap::cli {

View diagnosis_view(const std::string& subject, std::span<const Finding> findings);
/// `unreadable` holds the complaint about each file that gave no node.
View fleet_view(std::span<const Node> nodes, std::span<const std::string> unreadable);

}  // namespace overlap::cli
