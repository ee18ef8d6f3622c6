#include "traces/recorder/arguments.hpp"

#include <array>
#include <utility>

#include <cupti.h>

namespace overlap::recorder {
namespace {

std::uint64_t number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
std::uint64_t number(CUdeviceptr pointer) { return pointer; }

/// An allocation is given a place for the address, and a release the address itself.
std::uint64_t address(const void* pointer) { return number(pointer); }
std::uint64_t address(CUdeviceptr pointer) { return pointer; }
std::uint64_t address(const CUdeviceptr* place) { return *place; }
std::uint64_t address(void** place) { return number(*place); }

/// CUDA names its parameters alike from one function to the next.
template <class Parameters>
Arguments read(const void* parameters) {
  const Parameters& given = *static_cast<const Parameters*>(parameters);
  Arguments found;
  if constexpr (requires { given.srcHost; }) {
    found = {number(given.dstDevice), number(given.srcHost), given.ByteCount};
  } else if constexpr (requires { given.dstHost; }) {
    found = {number(given.dstHost), number(given.srcDevice), given.ByteCount};
  } else if constexpr (requires { given.src; }) {
    found = {number(given.dst), number(given.src), given.ByteCount};
  }
  if constexpr (requires { given.ByteCount; }) found.is_empty = given.ByteCount == 0;
  if constexpr (requires { given.pCopy; }) {
    if (given.pCopy == nullptr) return found;
    const auto& copy = *given.pCopy;
    found.handle = copy.dstMemoryType == CU_MEMORYTYPE_HOST ? number(copy.dstHost) : copy.dstDevice;
    found.source = copy.srcMemoryType == CU_MEMORYTYPE_HOST ? number(copy.srcHost) : copy.srcDevice;
  }
  if constexpr (requires { given.dsts; }) {
    found.destinations = {given.dsts, given.count};
    found.sources = {given.srcs, given.count};
    found.sizes = {given.sizes, given.count};
  }
  if constexpr (requires { given.dptr; }) found.handle = address(given.dptr);
  if constexpr (requires { given.pp; }) found.handle = address(given.pp);
  if constexpr (requires { given.p; }) found.handle = address(given.p);
  if constexpr (requires { given.bytesize; }) found.bytes = given.bytesize;
  if constexpr (requires { given.hEvent; }) found.handle = number(given.hEvent);
  if constexpr (requires { given.hStream; }) found.stream = given.hStream;
  return found;
}

#define READER(function) {#function, read<function##_params>}

constexpr auto readers = std::to_array<std::pair<std::string_view, ArgumentReader*>>({
    READER(cuMemcpy),
    READER(cuMemcpyAsync),
    READER(cuMemcpyHtoD_v2),
    READER(cuMemcpyHtoDAsync_v2),
    READER(cuMemcpyDtoH_v2),
    READER(cuMemcpyDtoHAsync_v2),
    READER(cuMemcpy2D_v2),
    READER(cuMemcpy2DUnaligned_v2),
    READER(cuMemcpy2DAsync_v2),
    READER(cuMemcpy3D_v2),
    READER(cuMemcpy3DAsync_v2),
#if CUDA_VERSION >= 12080
    READER(cuMemcpyBatchAsync),
#endif
#if CUDA_VERSION >= 13000
    READER(cuMemcpyBatchAsync_v2),
#endif
    READER(cuMemAlloc_v2),
    READER(cuMemAllocPitch_v2),
    READER(cuMemAllocManaged),
    READER(cuMemFree_v2),
    READER(cuMemHostAlloc),
    READER(cuMemAllocHost_v2),
    READER(cuMemFreeHost),
    READER(cuMemHostRegister_v2),
    READER(cuMemHostUnregister),
    READER(cuLaunchHostFunc),
    READER(cuStreamAddCallback),
    READER(cuEventRecord),
    READER(cuEventRecordWithFlags),
    READER(cuEventSynchronize),
    READER(cuStreamWaitEvent),
    READER(cuStreamSynchronize),
});

#undef READER

}  // namespace

ArgumentReader* reader_for(std::string_view function) {
  for (const auto& [name, reader] : readers) {
    if (name == function) return reader;
  }
  return nullptr;
}

}  // namespace overlap::recorder
