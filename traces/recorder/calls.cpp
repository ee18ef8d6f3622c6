#include <array>
#include <atomic>
#include <string>
#include <string_view>
#include <utility>

#include <sys/resource.h>

#include "traces/call_kind.hpp"
#include "traces/recorder/arguments.hpp"
#include "traces/recorder/call_stack.hpp"
#include "traces/recorder/cupti.hpp"
#include "traces/recorder/device_reader.hpp"
#include "traces/recorder/log_writer.hpp"
#include "traces/recorder/python.hpp"

namespace overlap::recorder {
namespace {

using traces::CallKind;

struct Function {
  log::TextId name = 0;
  CallKind kind = CallKind::Other;
  ArgumentReader* reader = nullptr;
  bool has_per_thread_stream = false;  // as its default
};

/// These are listed by callback id. A newer CUPTI than our headers has more of them.
std::array<Function, 4096> functions;

Function describe(std::string_view name) {
  Function function{0, traces::kind_of_call(name)};
  if (function.kind == CallKind::Other) return function;
  function.name = text_id(name);
  function.has_per_thread_stream = name.ends_with("_ptsz") || name.ends_with("_ptds");
  if (function.has_per_thread_stream) name.remove_suffix(5);
  function.reader = reader_for(name);
  return function;
}

/// Counting page faults takes a system call, which would slow a smaller copy.
constexpr std::size_t least_copy_for_faults = 256U << 10U;

/// What a thread carries from the start of a copy's call to its end.
struct CopyInProgress {
  BeforeCopy contents;
  long faults_at_start = 0;
  long faults_after_last = 0;  // large copy
};

thread_local CopyInProgress copy_in_progress;
thread_local bool is_making_own_calls = false;

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

// CUPTI supports only syncs within a callback, so only --contents makes other CUDA calls there.
void begin_copy(const Function& function, const Arguments& given) {
  if (are_contents_wanted()) {
    const bool is_per_thread = given.stream == nullptr && function.has_per_thread_stream;
    is_making_own_calls = true;
    copy_in_progress.contents =
        look_before_copy(given.handle, given.source, given.bytes,
                         StreamReader{is_per_thread ? CU_STREAM_PER_THREAD : given.stream});
    is_making_own_calls = false;
  }
  if (given.bytes >= least_copy_for_faults) copy_in_progress.faults_at_start = page_faults();
}

void log_batch(const log::Call& call, const Arguments& given) {
  using enum log::Activity::Kind;
  const Pause pause;
  for (std::size_t i = 0; i < given.sizes.size(); ++i) {
    if (given.sizes[i] == 0) continue;
    const bool from_host = is_host_memory(given.sources[i]);
    const bool to_host = is_host_memory(given.destinations[i]);
    append(log::BatchedCopy{given.destinations[i], given.sources[i], given.sizes[i],
                            call.correlation,
                            from_host == to_host ? DeviceCopy : (from_host ? H2D : D2H)});
  }
}

void end_copy(const log::Call& call, const Function& function, const Arguments& given) {
  if (given.bytes >= least_copy_for_faults) {
    const long faults = page_faults();
    const long start = copy_in_progress.faults_at_start;
    const long last = std::exchange(copy_in_progress.faults_after_last, faults);
    append(log::PageFaults{call.correlation, static_cast<std::uint32_t>(faults - start),
                           static_cast<std::uint32_t>(start - last)});
  }
  if (!given.sizes.empty()) log_batch(call, given);
  hash_contents(call, function.kind == CallKind::CopyAsync, copy_in_progress.contents);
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

#define ERROR(name) {name, #name}

/// After these errors a context runs nothing more, and CUPTI has no times for its last work.
constexpr auto kernel_errors = std::to_array<std::pair<CUresult, std::string_view>>(
    {ERROR(CUDA_ERROR_ILLEGAL_ADDRESS), ERROR(CUDA_ERROR_LAUNCH_TIMEOUT), ERROR(CUDA_ERROR_ASSERT),
     ERROR(CUDA_ERROR_HARDWARE_STACK_ERROR), ERROR(CUDA_ERROR_ILLEGAL_INSTRUCTION),
     ERROR(CUDA_ERROR_MISALIGNED_ADDRESS), ERROR(CUDA_ERROR_INVALID_ADDRESS_SPACE),
     ERROR(CUDA_ERROR_INVALID_PC), ERROR(CUDA_ERROR_LAUNCH_FAILED)});

#undef ERROR

void log_if_kernel_failed(CUresult result) {
  static std::atomic<bool> is_logged = false;
  for (const auto& [error, name] : kernel_errors) {
    if (error != result || is_logged.exchange(true)) continue;
    append(log::Failure{text_id("one of the program's kernels failed with " + std::string{name} +
                                ", so the GPU ran nothing after it")});
  }
}

void end_call(const Function& function, const CUpti_CallbackData& data) {
  log::Call call{*data.correlationData, now(), thread_id(), data.correlationId, function.name};
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  if (result != CUDA_SUCCESS) log_if_kernel_failed(result);
  if (extends_polling(call, function.kind, result) || result != CUDA_SUCCESS) return;

  const Arguments given =
      function.reader != nullptr ? function.reader(data.functionParams) : Arguments{};
  // An empty copy has no record from the GPU, and would pass for a lost one.
  if (given.is_empty) return;
  call.handle = given.handle;
  call.source = given.source;
  call.bytes = given.bytes;
  if (function.reader != nullptr && traces::names_stream(function.kind)) {
    cuptiGetStreamIdEx(data.context, given.stream, function.has_per_thread_stream ? 1 : 0,
                       &call.stream);
  }
  const bool is_copy = traces::is_copy(function.kind);
  if (traces::has_site(function.kind)) {
    call.python_line = python_line(traces::manages_memory(function.kind));
    // In Python, the stack shows which framework made a copy.
    if (call.python_line == 0 || is_copy) call.stack = current_stack();
  }
  append(call);
  if (is_copy) end_copy(call, function, given);
  if (traces::is_sync(function.kind) || function.kind == CallKind::Copy) hash_landed_contents();
}

void CUPTIAPI on_call(void* /*unused*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id,
                      const void* callback) {
  if (is_making_own_calls) return;
  const auto& data = *static_cast<const CUpti_CallbackData*>(callback);
  const Function& function = functions[id];
  if (data.callbackSite != CUPTI_API_ENTER) return end_call(function, data);
  if (traces::is_copy(function.kind) && function.reader != nullptr)
    begin_copy(function, function.reader(data.functionParams));
  *data.correlationData = now();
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
