#pragma once

#include <optional>
#include <string>
#include <vector>

#include "overlap/analysis/flips.hpp"
#include "overlap/analysis/left_out.hpp"
#include "overlap/cli/output.hpp"

// The data of each holds a list of `warnings`, which the text leaves to standard error.

namespace overlap::cli {

View placement_view(const Task& task, const Placement& placement, const std::optional<Flips>& flips,
                    const std::vector<std::string>& assumptions);
View left_out_view(const LeftOutCheck& check);

}  // namespace overlap::cli
