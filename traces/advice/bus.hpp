#pragma once

#include "analysis/described_bus.hpp"
#include "traces/trace.hpp"

namespace overlap::traces {

/// The bus that a trace was recorded on: by its own calibration, or else from its copies and the
/// GPU's name, with what that assumes.
analysis::DescribedBus bus_of(const Trace& trace);

}  // namespace overlap::traces
