#include "traces/call_kind.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace overlap::traces {
namespace {

/// Without the API's prefix and the suffix.
constexpr auto kinds_by_name = [] {
  using enum CallKind;
  return std::to_array<std::pair<std::string_view, CallKind>>({
      {"StreamSynchronize", StreamSync},
      {"EventSynchronize", EventSync},
      {"DeviceSynchronize", DeviceSync},
      {"ThreadSynchronize", DeviceSync},
      {"CtxSynchronize", DeviceSync},
      {"EventQuery", Query},
      {"StreamQuery", Query},
      {"EventRecord", EventRecord},
      {"EventRecordWithFlags", EventRecord},
      {"StreamWaitEvent", StreamWaitEvent},
      {"GraphLaunch", Launch},
      {"HostGetDevicePointer", ShareMemory},
      {"MemHostGetDevicePointer", ShareMemory},
      {"MemPrefetchAsync", ShareMemory},
      {"MemAdvise", ShareMemory},
      {"IpcGetMemHandle", ShareMemory},
      {"IpcOpenMemHandle", ShareMemory},
      {"Malloc", Malloc},
      {"MallocPitch", Malloc},
      {"Malloc3D", Malloc},
      {"MallocArray", Malloc},
      {"MallocManaged", Malloc},
      {"MemAlloc", Malloc},
      {"MemAllocPitch", Malloc},
      {"MemAllocManaged", Malloc},
      {"Free", Free},
      {"FreeArray", Free},
      {"MemFree", Free},
      {"HostAlloc", HostAlloc},
      {"HostMalloc", HostAlloc},
      {"MallocHost", HostAlloc},
      {"MemAllocHost", HostAlloc},
      {"MemHostAlloc", HostAlloc},
      {"FreeHost", FreeHost},
      {"HostFree", FreeHost},
      {"MemFreeHost", FreeHost},
      {"HostRegister", HostRegister},
      {"MemHostRegister", HostRegister},
      {"HostUnregister", HostUnregister},
      {"MemHostUnregister", HostUnregister},
  });
}();

}  // namespace

CallKind kind_of_call(std::string_view name) {
  using enum CallKind;
  for (const std::string_view prefix : {"cuda", "cu", "hip"}) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    break;
  }
  name = name.substr(0, name.find('_'));
  if (name.starts_with("Memcpy")) return name.ends_with("Async") ? CopyAsync : Copy;
  if (name == "LaunchHostFunc" || name == "StreamAddCallback") return HostFunction;
  if (name.starts_with("Memset") || name.starts_with("Launch")) return Launch;
  const auto* const found =
      std::ranges::find(kinds_by_name, name, [](auto entry) { return entry.first; });
  return found == kinds_by_name.end() ? Other : found->second;
}

}  // namespace overlap::traces
