#pragma once

#include <memory>

#include "overlap/cluster/sharing.hpp"

namespace overlap {

/// Pinned copies. It opens the device on this thread, and so binds the thread to its NUMA node.
std::unique_ptr<Copier> make_gpu_copier(int device);

}  // namespace overlap
