#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/flips.hpp"
#include "analysis/left_out.hpp"
#include "cli/output.hpp"

// The data of each holds a list of `warnings`, which the text leaves to standard error.

namespace overlap::cli {

View placement_view(const analysis::Task& task, const analysis::Placement& placement,
                    const std::optional<analysis::Flips>& flips,
                    const std::vector<std::string>& assumptions);
View left_out_view(const analysis::LeftOutCheck& check);

}  // namespace overlap::cli
