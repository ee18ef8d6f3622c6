#pragma once

#include "traces/advice/advice.hpp"

namespace overlap::plots {

/// One HTML page that needs no network. `source` names the trace, and `texts` are its own.
std::string advice_page(const traces::TraceAnswer& answer, const std::string& source,
                        const std::vector<std::string>& texts);

}  // namespace overlap::plots
