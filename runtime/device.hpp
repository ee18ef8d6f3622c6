#pragma once

#include "machine/machine.hpp"

namespace overlap::runtime {

/// How many GPUs this process sees. Throws `NoDevice` if CUDA finds none.
int count_devices();

/// Throws `NoDevice` as that does, and `InputError` for an index that CUDA does not have.
void require_device(int index);

/// It creates no context, and leaves the current device as it is. Throws as `require_device` does.
machine::Machine describe_device(int index);

/// The GPU that is current for this thread. It changes nothing. Throws `NoDevice`.
machine::Machine current_device();

/// Its index.
int current_gpu();

}  // namespace overlap::runtime
