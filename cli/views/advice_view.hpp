#pragma once

#include "cli/output.hpp"
#include "traces/advice/advice.hpp"

namespace overlap::cli {

/// `source` is the trace's file.
View advice_view(const traces::TraceAnswer& answer, const std::string& source);

}  // namespace overlap::cli
