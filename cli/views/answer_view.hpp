#pragma once

#include <string>
#include <vector>

#include "analysis/prediction.hpp"
#include "cli/output.hpp"

namespace overlap::cli {

View answer_view(const analysis::Answer& answer);

}  // namespace overlap::cli
