#pragma once

#include <span>
#include <string>

#include "analysis/fleet.hpp"
#include "cli/output.hpp"

namespace overlap::cli {

View diagnosis_view(const std::string& subject, std::span<const analysis::Finding> findings);
/// `unreadable` holds the complaint about each file that gave no node.
View fleet_view(std::span<const analysis::Node> nodes, std::span<const std::string> unreadable);

}  // namespace overlap::cli
