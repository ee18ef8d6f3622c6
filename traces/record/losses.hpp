#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "traces/record/process_log.hpp"
#include "traces/trace.hpp"

namespace overlap::traces {

/// Says what a log lacks, where it knows why.
std::vector<std::string> named_losses(const ProcessLog& logged);

/// For those of a trace's logs that name no loss, says what the trace shows to be missing.
std::vector<std::string> losses_seen_in(const Trace& trace, std::span<const ProcessLog> logs);

/// Shortens logs that hold more events than a trace may, and says so.
std::optional<std::string> cut_to_limit(std::span<ProcessLog> logs, std::size_t most_events);

}  // namespace overlap::traces
