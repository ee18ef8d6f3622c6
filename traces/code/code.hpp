#pragma once

#include <string>
#include <vector>

#include "traces/changes/fix.hpp"

namespace overlap::traces {

/// The passages of code that make an edit in a framework's terms, in the order to show them.
/// Several edits may share a passage. There are none if the edit cannot be made there.
std::vector<std::string> code_for(Edit edit, Framework framework);

}  // namespace overlap::traces
