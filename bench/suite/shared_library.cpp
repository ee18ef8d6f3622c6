#include "bench/suite/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "bench/suite/baselines.hpp"

namespace overlap::harness {

SharedLibrary::SharedLibrary(const std::string& file) : handle_(dlopen(file.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr)
    handle_ = dlopen((OVERLAP_TOOLKIT_LIBRARIES "/" + file).c_str(), RTLD_NOW);
  if (handle_ == nullptr) {
    throw LibraryMissing(fmt::format("{} was not found; put its folder in LD_LIBRARY_PATH", file));
  }
}

void* SharedLibrary::find(const char* name) const {
  void* function = dlsym(handle_, name);
  if (function == nullptr) throw LibraryMissing(dlerror());
  return function;
}

void SharedLibrary::check(int status, const char* name) {
  if (status != 0) throw CudaError(fmt::format("{} failed with status {}", name, status));
}

}  // namespace overlap::harness
