#pragma once

#include "cli/output.hpp"
#include "traces/advice/together.hpp"

namespace overlap::cli {

/// `source` is the trace's file.
View advice_view(const traces::TraceAnswer& answer, const std::string& source);
/// The view of several traces, from that of each.
View advice_view(const std::vector<View>& each);
/// From the view of its traces.
View together_view(View each, const traces::TogetherAnswer& answer);

}  // namespace overlap::cli
