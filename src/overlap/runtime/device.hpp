#pragma once

#include "overlap/records/origin.hpp"

namespace overlap {

/// How many GPUs this process sees. Throws `NoDevice` if CUDA finds none.
int count_devices();

/// Makes a GPU current for this thread, and binds the thread and its memory to the GPU's NUMA
/// node where it can. Throws `NoDevice` if CUDA finds none, and `InputError` for a bad index.
Machine open_device(int index);

/// The GPU that is current for this thread. It changes nothing. Throws `NoDevice`.
Machine current_device();

}  // namespace overlap
