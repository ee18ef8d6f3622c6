#pragma once

#include <string>

namespace overlap::harness {

/// A library that is loaded only when it is asked for, so that the program starts without it.
class SharedLibrary {
 public:
  /// Looks where the loader does, then in the toolkit. Throws `LibraryMissing`.
  explicit SharedLibrary(const std::string& file);

  /// Calls a function that returns zero for success, and throws if it does not.
  template <class Function>
  [[nodiscard]] auto checked(const char* name) const {
    return [name, function = reinterpret_cast<Function*>(find(name))](auto... arguments) {
      check(static_cast<int>(function(arguments...)), name);
    };
  }

  /// For clean-up, which must not throw.
  template <class Function>
  [[nodiscard]] Function* unchecked(const char* name) const {
    return reinterpret_cast<Function*>(find(name));
  }

 private:
  [[nodiscard]] void* find(const char* name) const;
  static void check(int status, const char* name);

  void* handle_;  // never closed: CUDA's libraries keep threads and exit handlers
};

}  // namespace overlap::harness

#define OVERLAP_CHECKED(library, function) (library).checked<decltype(function)>(#function)
#define OVERLAP_UNCHECKED(library, function) (library).unchecked<decltype(function)>(#function)
