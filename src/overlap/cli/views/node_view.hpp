#pragma once

#include <span>
#include <string>

#include "overlap/cli/output.hpp"
#include "overlap/cluster/sharing.hpp"
#include "overlap/records/profile_file.hpp"

namespace overlap::cli {

struct CalibratedGpu {
  int device = 0;
  std::string file;
  ProfileRecord record;
};

/// Each GPU's profile, and then what each listing kept while all copied at once, if they did.
View node_view(std::span<const CalibratedGpu> gpus, std::span<const Sharing> listings);

}  // namespace overlap::cli
