#pragma once

#include <memory>

#include "calibrate/sharing.hpp"

namespace overlap::calibrate {

/// Pinned copies. It opens the device on this thread, and so binds the thread to its NUMA node.
std::unique_ptr<Copier> make_gpu_copier(int device);

}  // namespace overlap::calibrate
