#include "traces/changes/sharing.hpp"

#include <algorithm>

#include "traces/changes/addresses.hpp"

namespace overlap::traces {
namespace {

/// Kernels can reach any pinned memory, and a buffer that no copy touches has little other use.
/// Frameworks pin blocks in advance, so theirs show nothing.
bool pins_more_than_it_copies(const Trace& trace) {
  if (trace.framework != Framework::Cuda) return false;
  AddressSet copied;
  bool has_pinned_copy = false;
  for (const Activity& copy : trace.activities) {
    if (!copy.crosses_bus() || copy.is_pageable) continue;
    has_pinned_copy = true;
    copied.add({copy.host_address, copy.host_address + copy.bytes.count()});
  }
  return std::ranges::any_of(trace.calls, [&](const Call& call) {
    if (call.kind != CallKind::HostAlloc && call.kind != CallKind::HostRegister) return false;
    return call.handle == 0 ? !has_pinned_copy
                            : !copied.meets({call.handle, call.handle + call.bytes.count()});
  });
}

}  // namespace

std::optional<SharedMemory> find_shared_memory(const Trace& trace) {
  const auto calls = [&](const auto& is_such) { return std::ranges::any_of(trace.calls, is_such); };
  const auto is_managed = [&](const Call& call) {
    return call.kind == CallKind::Malloc &&
           trace.texts[call.name].find("Managed") != std::string::npos;
  };
  if (calls(is_managed) ||
      std::ranges::count(trace.activities, ActivityKind::Migration, &Activity::kind) > 0)
    return SharedMemory{"the program uses managed memory, which the host can touch after any sync"};
  // A framework's libraries map small buffers and run host functions for their own ends.
  const bool is_cuda = trace.framework == Framework::Cuda;
  const auto shares = [&](const Call& call) {
    return call.kind == CallKind::ShareMemory &&
           (is_cuda || trace.texts[call.name].find("GetDevicePointer") == std::string::npos);
  };
  if (calls(shares))
    return SharedMemory{"the program maps or exports memory, which can be touched after any sync"};
  if (trace.framework != Framework::Jax &&
      calls([](const Call& call) { return call.kind == CallKind::HostFunction; }))
    return SharedMemory{"the program's syncs also wait for its host functions"};
  if (pins_more_than_it_copies(trace))
    return SharedMemory{"the program pins memory that it never copies", false};
  if (trace.is_rank) return SharedMemory{"MPI may be given pointers to the GPU's memory", false};
  return std::nullopt;
}

}  // namespace overlap::traces
