#pragma once

#include <cstddef>

namespace overlap::runtime {

/// The most blocks that the current device takes in a cluster, if each has this much shared memory.
/// A MIG instance or a small GPU takes fewer than the portable eight. The device must have
/// clusters.
std::size_t max_cluster_size(std::size_t shared_memory_per_block);

}  // namespace overlap::runtime
