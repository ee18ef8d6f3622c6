#pragma once

#include <span>
#include <vector>

#include "strategies/pending_launch.hpp"

namespace overlap::strategies {

/// What later launches do with the data of one.
struct LaterUses {
  std::vector<Access> results;       // its writes to outputs that nothing overwrites
  std::vector<Access> still_needed;  // of the buffers that it evicts, what is read again
};

std::vector<LaterUses> look_ahead(std::span<const Buffer> buffers,
                                  std::span<const PendingLaunch> launches);

}  // namespace overlap::strategies
