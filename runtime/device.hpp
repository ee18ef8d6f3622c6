#pragma once

#include <optional>
#include <span>

#include "machine/machine.hpp"
#include "runtime/driver.hpp"

namespace overlap::runtime {

/// How many GPUs this process sees. Throws `NoDevice` if CUDA finds none.
int count_devices();

/// Throws `NoDevice` as that does, and `InputError` for an index that CUDA does not have.
void require_device(int index);

/// It does not open the device, and so leaves the cluster size at 1. Throws as `require_device`.
machine::Machine describe_device(int index);
machine::Machine describe_current_device();

/// The GPU that is current for this thread. It opens it. Throws `NoDevice`.
machine::Machine current_device();

/// Its index.
int current_gpu();

/// Its shape, far sooner than `describe_current_device` gives it. Throws `NoDevice`.
DeviceShape current_shape();

/// The pinned block that holds all of some bytes, if one does. CUDA cannot copy or map across two.
std::optional<HostAllocation> pinned_allocation_of(std::span<const std::byte> bytes);

/// False where there is no GPU.
bool is_device_memory(const void* address);

/// Most of what is free on the fullest of the GPUs, for each time that it is listed.
Bytes usable_memory(std::span<const int> gpus);

/// Its count of SMs.
std::size_t multiprocessor_count();

/// Waits for the work that a `cudaMemcpy` would follow, on the current GPU and on those listed. It
/// opens none of them.
void wait_for_default_streams(std::span<const int> gpus);

}  // namespace overlap::runtime
