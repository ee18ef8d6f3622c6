#include "traces/recorder/device_reader.hpp"

#include <chrono>
#include <set>
#include <thread>

#include <dlfcn.h>

namespace overlap::recorder {
namespace {

using namespace std::chrono_literals;

/// The recorder does not link the driver, which has loaded it.
template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(dlsym(driver, name));
}

/// The inner macro sees the name that cuda.h gives to the function's current version.
#define DRIVER(function) DRIVER_VERSION(function)
#define DRIVER_VERSION(function) driver_function<decltype(function)>(#function)

/// A stream may wait for something that this thread does only after its copy. Once one has seemed
/// to, it gets the shorter wait, or each of its copies would cost the longer one.
constexpr std::chrono::milliseconds longest_wait = 2s;
constexpr std::chrono::milliseconds shorter_wait = 1ms;

/// While another thread captures a graph, a query or a pageable copy would spoil its capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { exchange(); }

 private:
  void exchange() { DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }

  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace

bool StreamReader::is_device_memory(std::uint64_t address) const {
  CUmemorytype type = CU_MEMORYTYPE_HOST;
  return DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
             CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_DEVICE;
}

// An event also follows the work that the legacy default stream orders before it, which a query of
// the stream would miss.
bool StreamReader::wait_for_earlier_work() const {
  // The set is never destroyed, since destructors of static objects make CUDA calls too.
  thread_local auto& stalled = *new std::set<CUstream>;
  const RelaxedCapture relaxed;
  CUstreamCaptureStatus capture{};
  CUevent event = nullptr;
  if (DRIVER(cuStreamIsCapturing)(stream_, &capture) != CUDA_SUCCESS ||
      capture != CU_STREAM_CAPTURE_STATUS_NONE ||
      DRIVER(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return false;

  CUresult state = DRIVER(cuEventRecord)(event, stream_);
  const auto deadline =
      std::chrono::steady_clock::now() + (stalled.contains(stream_) ? shorter_wait : longest_wait);
  const auto query = DRIVER(cuEventQuery);
  if (state == CUDA_SUCCESS) {
    while ((state = query(event)) == CUDA_ERROR_NOT_READY &&
           std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
  }
  DRIVER(cuEventDestroy)(event);
  if (state == CUDA_ERROR_NOT_READY) stalled.insert(stream_);
  return state == CUDA_SUCCESS;
}

bool StreamReader::read(std::uint64_t address, std::span<char> into) const {
  const RelaxedCapture relaxed;
  // A copy to pageable memory has landed when its call returns.
  return DRIVER(cuMemcpyDtoHAsync)(into.data(), address, into.size(), stream_) == CUDA_SUCCESS;
}

}  // namespace overlap::recorder
