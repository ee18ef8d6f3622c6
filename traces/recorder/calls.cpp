#include <array>
#include <string_view>
#include <tuple>
#include <utility>

#include "traces/call_kind.hpp"
#include "traces/recorder/call_stack.hpp"
#include "traces/recorder/contents.hpp"
#include "traces/recorder/cupti.hpp"
#include "traces/recorder/log_writer.hpp"
#include "traces/recorder/python.hpp"

namespace overlap::recorder {
namespace {

using traces::CallKind;

/// Of those arguments that the replay needs.
struct Arguments {
  std::uint64_t handle = 0;
  std::uint64_t source = 0;
  std::uint64_t bytes = 0;
  CUstream stream = nullptr;
};

std::uint64_t number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
std::uint64_t number(CUdeviceptr pointer) { return pointer; }

/// CUDA names its parameters alike from one function to the next.
template <class Parameters>
Arguments read(const void* parameters) {
  const Parameters& given = *static_cast<const Parameters*>(parameters);
  Arguments found;
  if constexpr (requires { given.ByteCount; }) {
    found.bytes = given.ByteCount;
    if constexpr (requires { given.srcHost; }) {
      found = {number(given.dstDevice), number(given.srcHost), found.bytes};
    } else if constexpr (requires { given.dstHost; }) {
      found = {number(given.dstHost), number(given.srcDevice), found.bytes};
    } else {
      found = {number(given.dst), number(given.src), found.bytes};
    }
  }
  if constexpr (requires { given.pCopy; }) {
    // The rows may lie apart, so there is no run of bytes to hash.
    const auto& copy = *given.pCopy;
    found.handle = copy.dstMemoryType == CU_MEMORYTYPE_HOST ? number(copy.dstHost) : copy.dstDevice;
    found.source = copy.srcMemoryType == CU_MEMORYTYPE_HOST ? number(copy.srcHost) : copy.srcDevice;
  }
  if constexpr (requires { given.bytesize; }) found.bytes = given.bytesize;
  if constexpr (requires { given.hEvent; }) found.handle = number(given.hEvent);
  if constexpr (requires { given.hStream; }) found.stream = given.hStream;
  return found;
}

using Reader = Arguments(const void*);

/// A function's variants for per-thread default streams take the same parameters.
constexpr std::array<std::pair<std::string_view, Reader*>, 21> readers{{
    {"cuMemcpy", read<cuMemcpy_params>},
    {"cuMemcpyAsync", read<cuMemcpyAsync_params>},
    {"cuMemcpyHtoD_v2", read<cuMemcpyHtoD_v2_params>},
    {"cuMemcpyHtoDAsync_v2", read<cuMemcpyHtoDAsync_v2_params>},
    {"cuMemcpyDtoH_v2", read<cuMemcpyDtoH_v2_params>},
    {"cuMemcpyDtoHAsync_v2", read<cuMemcpyDtoHAsync_v2_params>},
    {"cuMemcpy2D_v2", read<cuMemcpy2D_v2_params>},
    {"cuMemcpy2DUnaligned_v2", read<cuMemcpy2DUnaligned_v2_params>},
    {"cuMemcpy2DAsync_v2", read<cuMemcpy2DAsync_v2_params>},
    {"cuMemcpy3D_v2", read<cuMemcpy3D_v2_params>},
    {"cuMemcpy3DAsync_v2", read<cuMemcpy3DAsync_v2_params>},
    {"cuMemAlloc_v2", read<cuMemAlloc_v2_params>},
    {"cuMemHostAlloc", read<cuMemHostAlloc_params>},
    {"cuMemHostRegister_v2", read<cuMemHostRegister_v2_params>},
    {"cuLaunchHostFunc", read<cuLaunchHostFunc_params>},
    {"cuStreamAddCallback", read<cuStreamAddCallback_params>},
    {"cuEventRecord", read<cuEventRecord_params>},
    {"cuEventRecordWithFlags", read<cuEventRecordWithFlags_params>},
    {"cuEventSynchronize", read<cuEventSynchronize_params>},
    {"cuStreamWaitEvent", read<cuStreamWaitEvent_params>},
    {"cuStreamSynchronize", read<cuStreamSynchronize_params>},
}};

struct Function {
  log::TextId name = 0;
  CallKind kind = CallKind::Other;
  Reader* reader = nullptr;
  bool is_per_thread = false;  // its default stream is
};

/// By callback id. A newer CUPTI than these headers has more of them.
std::array<Function, 4096> functions;

Function describe(std::string_view name) {
  Function function{0, traces::kind_of_call(name)};
  if (function.kind == CallKind::Other) return function;
  function.name = text_id(name);
  function.is_per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
  if (function.is_per_thread) name.remove_suffix(5);
  for (const auto& [known, reader] : readers) {
    if (known == name) function.reader = reader;
  }
  return function;
}

/// A loop that polls is logged as one long query.
bool extends_polling(const log::Call& call, CallKind kind, CUresult result) {
  constexpr log::Time longest_sleep = 1'000'000;
  thread_local log::Call* polling = nullptr;
  log::Call* const first = std::exchange(polling, nullptr);
  if (kind != CallKind::Query) return false;
  const bool goes_on = first != nullptr && call.start - first->end < longest_sleep;
  if (goes_on) first->end = call.end;
  if (result == CUDA_ERROR_NOT_READY) polling = goes_on ? first : append(call);
  return true;
}

void CUPTIAPI on_call(void* /*unused*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id,
                      const void* callback) {
  const auto& data = *static_cast<const CUpti_CallbackData*>(callback);
  if (data.callbackSite == CUPTI_API_ENTER) {
    *data.correlationData = now();
    return;
  }
  const Function& function = functions[id];
  log::Call call{*data.correlationData, now(), thread_id(), data.correlationId, function.name};
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  if (extends_polling(call, function.kind, result) || result != CUDA_SUCCESS) return;

  if (function.reader != nullptr) {
    auto [handle, source, bytes, stream] = function.reader(data.functionParams);
    std::tie(call.handle, call.source, call.bytes) = std::tie(handle, source, bytes);
    if (traces::names_stream(function.kind))
      cuptiGetStreamIdEx(data.context, stream, function.is_per_thread ? 1 : 0, &call.stream);
  }
  if (traces::has_site(function.kind)) {
    call.python_line = request_python_line();
    if (call.python_line == 0) call.stack = current_stack();
  }
  append(call);
  if (traces::is_sync(function.kind) || function.kind == CallKind::Copy) hash_landed_contents();
  if (traces::is_copy(function.kind)) hash_contents(call, function.kind == CallKind::CopyAsync);
}

}  // namespace

void record_calls() {
  CUpti_SubscriberHandle subscriber = nullptr;
  check_cupti(cuptiSubscribe(&subscriber, on_call, nullptr));
  for (CUpti_CallbackId id = 1; id < functions.size(); ++id) {
    const char* name = nullptr;
    if (cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS) continue;
    functions[id] = describe(name);
    if (functions[id].kind != CallKind::Other)
      check_cupti(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
  }
}

}  // namespace overlap::recorder
