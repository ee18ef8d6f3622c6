#pragma once

#include "cli/output.hpp"
#include "traces/advice/together.hpp"

namespace overlap::cli {

/// `source` is the trace's file.
View advice_view(const traces::TraceAnswer& answer, const std::string& source);
/// The view of several traces, from that of each.
View advice_view(const std::vector<View>& each);
/// Reads the traces, and predicts their programs as processes that share so many GPUs.
View together_view(const std::vector<std::string>& sources, const traces::AdviceQuestion& question,
                   std::size_t gpus);

}  // namespace overlap::cli
