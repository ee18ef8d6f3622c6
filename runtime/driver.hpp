#pragma once

#include <array>
#include <cstdint>

struct CUctx_st;

namespace overlap::runtime {

// The few questions that only CUDA's driver API answers. Each throws `CudaError`.

/// That of the instance, under MIG. `cudaDeviceProp` may give the whole GPU's.
std::array<std::uint8_t, 16> device_uuid(int device);

/// Whether this process has opened the device.
bool has_context(int device);

/// Null if the thread has none.
CUctx_st* current_context();
void set_current_context(CUctx_st* context);

/// Of the context that the thread's runtime calls use. No other ever has it, even after a reset.
unsigned long long current_context_id();

/// Opens the device if need be.
CUctx_st* primary_context(int device);

/// A block of pinned or registered memory.
struct HostAllocation {
  unsigned long long id = 0;  // which no other allocation of the process ever has
  bool read_only = false;     // to the current device
};

HostAllocation host_allocation_at(const void* address);

}  // namespace overlap::runtime
