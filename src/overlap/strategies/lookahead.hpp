#pragma once

#include <span>
#include <vector>

#include "overlap/strategies/turn.hpp"

namespace overlap {

/// What later turns mean for one.
struct Outlook {
  std::vector<Access> results;       // its writes to outputs that nothing overwrites
  std::vector<Access> still_needed;  // of the buffers that it evicts, what is read again
};

std::vector<Outlook> look_ahead(std::span<const Buffer> buffers, std::span<const Turn> turns);

}  // namespace overlap
