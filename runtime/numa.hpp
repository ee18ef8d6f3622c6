#pragma once

#include "machine/machine.hpp"

namespace overlap::runtime {

/// Makes a GPU current for this thread, and binds the thread and its memory to the GPU's NUMA
/// node where it can. Throws `NoDevice` if CUDA finds none, and `InputError` for a bad index.
machine::Machine open_device(int index);

}  // namespace overlap::runtime
