#pragma once

#include <string>
#include <vector>

#include "formats/bench_file.hpp"

namespace overlap::formats {

/// A case's predicted and traced steps in the Trace Event Format, which Perfetto opens. Each of the
/// two timelines is a process, and each stream a thread.
std::string to_chrome_trace(const CaseRecord& measured,
                            const std::vector<plan::Interval>& predicted);

}  // namespace overlap::formats
