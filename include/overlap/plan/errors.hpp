#pragma once

#include <stdexcept>

namespace overlap {

/// An option, a file or a description is wrong, and the message says how. Exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The machine lacks the memory for one case. Other cases may still run.
class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A CUDA call failed. The message names the call and the place.
class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// There is no GPU to measure. The message names the cause and the cure.
class NoDevice : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  static NoDevice built_without_cuda() {
    return NoDevice{
        "this program was built without CUDA. Put nvcc on PATH, from the CUDA toolkit or from "
        "environment.yml, and build again"};
  }
};

}  // namespace overlap
