#pragma once

#include "formats/profile_file.hpp"

namespace overlap::library {

/// The current GPU's profile: the file that OVERLAP_PROFILE names, or the one in the user's cache.
/// If the cache has none for this GPU and driver, it calibrates. It neither saves nor takes from
/// the cache a profile that shows interference.
const formats::ProfileRecord& machine_profile();

}  // namespace overlap::library
