#include "traces/recorder/python.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <string_view>

#include <dlfcn.h>
#include <unistd.h>

#include "traces/library_code.hpp"
#include "traces/recorder/log_writer.hpp"

namespace overlap::recorder {
namespace {

struct PyObject;

template <class Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

struct Python {
  int (*is_initialized)() = find<int()>("Py_IsInitialized");
  int (*at_exit)(void (*)()) = find<int(void (*)())>("Py_AtExit");
  int (*add_pending_call)(int (*)(void*),
                          void*) = find<int(int (*)(void*), void*)>("Py_AddPendingCall");
  void* (*this_thread)() = find<void*()>("PyGILState_GetThisThreadState");
  PyObject* (*frame)() = find<PyObject*()>("PyEval_GetFrame");
  PyObject* (*back)(PyObject*) = find<PyObject*(PyObject*)>("PyFrame_GetBack");
  PyObject* (*code)(PyObject*) = find<PyObject*(PyObject*)>("PyFrame_GetCode");
  int (*line)(PyObject*) = find<int(PyObject*)>("PyFrame_GetLineNumber");
  PyObject* (*attribute)(PyObject*, const char*) =
      find<PyObject*(PyObject*, const char*)>("PyObject_GetAttrString");
  const char* (*utf8)(PyObject*,
                      ssize_t*) = find<const char*(PyObject*, ssize_t*)>("PyUnicode_AsUTF8AndSize");
  void (*clear_error)() = find<void()>("PyErr_Clear");
  void (*acquire)(PyObject*) = find<void(PyObject*)>("Py_IncRef");
  void (*release)(PyObject*) = find<void(PyObject*)>("Py_DecRef");

  /// `back` is the newest of them, from 3.9.
  [[nodiscard]] bool is_running() const { return back != nullptr && is_initialized() != 0; }
};

const Python& python() {
  static const Python api;
  return api;
}

using Reference = std::unique_ptr<PyObject, void (*)(PyObject*)>;

std::atomic<std::uint32_t> next_id = 1;
std::atomic<bool> is_requested = false;

/// Logs the innermost line that is not a library's. It runs with the GIL.
int log_line(void* /*unused*/) {
  const Pause pause;
  const Python& api = python();
  const std::uint32_t id = next_id++;
  is_requested = false;
  Reference frame{api.frame(), api.release};
  api.acquire(frame.get());
  for (; frame; frame.reset(api.back(frame.get()))) {
    const Reference code{api.code(frame.get()), api.release};
    const Reference name{api.attribute(code.get(), "co_filename"), api.release};
    const char* const file = name ? api.utf8(name.get(), nullptr) : nullptr;
    if (file == nullptr) api.clear_error();
    if (file == nullptr || traces::is_library_code(file)) continue;
    append(log::PythonLine{id, text_id(file), static_cast<std::uint32_t>(api.line(frame.get()))});
    break;
  }
  return 0;
}

}  // namespace

// Frameworks release the GIL around their CUDA calls, and taking it here could deadlock with their
// own locks. So the main thread is asked to look, which it does as soon as the framework returns to
// it. That is also the line on which a framework's own threads are working, but not another Python
// thread's.
std::uint32_t request_python_line() {
  const Python& api = python();
  if (!api.is_running()) return 0;
  static const auto main_thread = static_cast<std::uint32_t>(getpid());
  if (thread_id() != main_thread && api.this_thread() != nullptr) return 0;
  const std::uint32_t id = next_id;
  if (!is_requested.exchange(true) && api.add_pending_call(log_line, nullptr) != 0)
    is_requested = false;
  return id;
}

void at_python_exit(void (*handler)()) {
  if (python().is_running()) python().at_exit(handler);
}

}  // namespace overlap::recorder
