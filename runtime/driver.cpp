#include "runtime/driver.hpp"

#include <bit>

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "overlap/runtime/check.hpp"

namespace overlap::runtime {
namespace {

/// The driver is loaded on first use, so that a program starts on a machine without one.
template <class Function>
auto load(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto* const function =
      reinterpret_cast<Function*>(driver != nullptr ? dlsym(driver, name) : nullptr);
  if (function == nullptr) throw CudaError(fmt::format("the NVIDIA driver has no {}", name));
  return [=](auto... arguments) {
    const CUresult status = function(arguments...);
    if (status == CUDA_SUCCESS) return;
    throw CudaError(fmt::format("{} failed with status {}", name, static_cast<int>(status)));
  };
}

}  // namespace

std::array<std::uint8_t, 16> device_uuid(int device) {
  static const auto get = load<decltype(cuDeviceGetUuid)>("cuDeviceGetUuid_v2");
  CUuuid uuid{};
  get(&uuid, device);
  return std::bit_cast<std::array<std::uint8_t, 16>>(uuid);
}

bool has_context(int device) {
  static const auto get = load<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int active = 0;
  get(device, &flags, &active);
  return active != 0;
}

CUcontext current_context() {
  static const auto get = load<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  get(&context);
  return context;
}

void set_current_context(CUcontext context) {
  static const auto set = load<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  set(context);
}

unsigned long long current_context_id() {
  static const auto get = load<decltype(cuCtxGetId)>("cuCtxGetId");
  OVERLAP_CUDA(cudaFree(nullptr));  // which has the runtime bind one
  unsigned long long id = 0;
  get(current_context(), &id);
  return id;
}

CUcontext primary_context(int device) {
  static const auto retain = load<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  static const auto release =
      load<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease_v2");
  OVERLAP_CUDA(cudaInitDevice(device, 0, 0));  // from which on the runtime keeps it alive
  CUcontext context = nullptr;
  retain(&context, device);
  release(device);
  return context;
}

HostAllocation host_allocation_at(const void* address) {
  static const auto get = load<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute");
  const auto pointer = reinterpret_cast<CUdeviceptr>(address);
  unsigned long long id = 0;
  unsigned access = 0;
  get(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, pointer);
  get(&access, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, pointer);
  return {id, access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ};
}

}  // namespace overlap::runtime
