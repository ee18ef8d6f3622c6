#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/options.hpp"

namespace overlap::validation {

/// Each ordinary kernel at so many seeded sizes from 100 kB to 1 GB, which are spread evenly over
/// the logarithm. It needs a GPU, and adds a line to `missing` for a library that cannot be loaded.
std::vector<harness::BenchItem> ordinary_items(std::uint64_t seed, std::size_t sizes,
                                               std::vector<std::string>& missing);

/// Each at about that size. Making one throws `LibraryMissing` if its library cannot be loaded.
std::vector<harness::BenchItem> ordinary_items_of(Bytes size);

}  // namespace overlap::validation
