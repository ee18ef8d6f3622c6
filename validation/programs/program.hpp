#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>

#include <cuda_runtime_api.h>

// What the small programs share. Each is ordinary CUDA, written as it would be at first and with
// each fix that `overlap advise` could give it. prove.py sets the advice against their times.

namespace programs {

/// The fixes that are on.
struct Form {
  bool pin = false;
  bool batch = false;
  bool keep = false;
  bool reuse = false;
  bool unsync = false;
  bool overlap = false;
};

/// Each program defines it. It sets up, calls `timed`, and returns a sum of its results.
double run(Form form);

/// Runs `work` once to warm up, and then times it within NVTX ranges named "run 0" and on.
void timed(const std::function<void()>& work);

/// Ends the program on an error.
void check(cudaError_t status);

/// Floats that repeat from run to run, in pinned or pageable memory.
class HostArray : public std::span<float> {
 public:
  HostArray(std::size_t count, bool is_pinned);
  HostArray(const HostArray&) = delete;
  HostArray& operator=(const HostArray&) = delete;
  ~HostArray();

  [[nodiscard]] double sum() const;

 private:
  bool is_pinned_;
};

class DeviceArray : public std::span<float> {
 public:
  explicit DeviceArray(std::size_t count);
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data()); }
};

/// Part `index` of an array that is cut into parts of `size`.
inline std::span<float> part(std::span<float> array, std::size_t index, std::size_t size) {
  return array.subspan(index * size, size);
}

/// To overlap, a loop's iterations take turns on three streams, each with buffers of its own.
/// Otherwise there is only the default stream.
class Streams {
 public:
  explicit Streams(bool overlaps);
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams();

  [[nodiscard]] std::size_t count() const { return count_; }
  /// Waits for the iteration that last had this one's stream.
  [[nodiscard]] cudaStream_t take(std::size_t iteration) const;

 private:
  std::size_t count_;
  std::array<cudaStream_t, 3> streams_{};
};

/// Each output is its input after `rounds` of arithmetic. They may be one array.
void launch_mix(std::span<const float> in, std::span<float> out, int rounds, cudaStream_t stream);
/// Each key, from 0 to 1, picks an entry of the table.
void launch_lookup(std::span<const float> table, std::span<const float> keys, std::span<float> out,
                   cudaStream_t stream);

}  // namespace programs

/// `cudaMemcpy`, or on a stream of its own `cudaMemcpyAsync`. A macro, so that the call has the
/// line of the program that makes it.
#define COPY(to, from, stream)                                                                  \
  programs::check(                                                                              \
      (stream) == nullptr                                                                       \
          ? cudaMemcpy((to).data(), (from).data(), (from).size_bytes(), cudaMemcpyDefault)      \
          : cudaMemcpyAsync((to).data(), (from).data(), (from).size_bytes(), cudaMemcpyDefault, \
                            stream))
