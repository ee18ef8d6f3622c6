#pragma once

#include "overlap/records/origin.hpp"

namespace overlap {

/// Makes a GPU current for this thread, and binds the thread and its memory to the GPU's NUMA
/// node where it can. Throws `NoDevice` if CUDA finds none, and `InputError` for a bad index.
Machine open_device(int index);

}  // namespace overlap
