#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "overlap/runtime/executor.hpp"

namespace overlap {

class Matmul;

/// A vendor library's way to do a problem's work, on the problem's own buffers.
struct Baseline {
  enum class Result : std::uint8_t { None, OnDevice, OnHost };

  std::string name;
  Result result;
  std::function<RunTime()> run;
};

/// A library or its header is missing. The bench goes on without it.
class LibraryMissing : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A device-to-device copy with the problem's traffic, and the library calls that match it.
/// The inputs must be on the device. Adds a line to `missing` for a library that cannot be loaded.
std::vector<Baseline> make_baselines(const Problem& problem, Stage stage,
                                     std::vector<std::string>& missing);

/// These throw `LibraryMissing`.
std::vector<Baseline> cublas_baselines(const Matmul& problem, Stage stage);
Baseline cusparse_baseline(Stage stage);

/// Times what `enqueue` puts on a stream.
template <class Enqueue>
std::function<RunTime()> timed_on(cudaStream_t stream, const Enqueue& enqueue) {
  return
      [=] { return time_on_host(enqueue, [&] { OVERLAP_CUDA(cudaStreamSynchronize(stream)); }); };
}

}  // namespace overlap
