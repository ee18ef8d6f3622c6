#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <cuda_runtime_api.h>

#include "traces/code/in_cuda.hpp"

// What the small programs share. Each is ordinary CUDA, written as it would be at first and with
// each fix that `overlap advise` could give it, in the code that it prints. prove.py sets the
// advice against their times.

namespace programs {

/// The fixes that are on.
struct Form {
  bool pin = false;
  bool batch = false;
  bool keep = false;
  bool reuse = false;
  bool unsync = false;
  bool overlap = false;
  bool is_suspected = false;  // it also has the edits that a trace can only suggest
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

class Stream {
 public:
  Stream() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }  // NOLINT(*-explicit-*)

 private:
  cudaStream_t stream_ = nullptr;
};

/// The printed pipeline, for a loop whose kernels work in place on each part of an array.
class Pipeline {
 public:
  explicit Pipeline(std::span<float> buffer)
      : buffer_(buffer), in_(buffer.size_bytes()), out_(buffer.size_bytes()) {}

  void run(std::span<float> inputs, const std::function<void(std::size_t)>& kernels,
           std::span<float> outputs) const;

 private:
  std::span<float> buffer_;
  printed::SideCopy in_;
  printed::SideCopy out_;
};

/// The printed chunks, for a step that mixes an array in place.
class Chunks {
 public:
  Chunks() { check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming)); }
  Chunks(const Chunks&) = delete;
  Chunks& operator=(const Chunks&) = delete;
  ~Chunks() { cudaEventDestroy(event_); }

  void mix(std::size_t count, const float* in, std::span<float> buffer, int rounds,
           float* out) const;

 private:
  Stream up_;
  Stream down_;
  cudaEvent_t event_ = nullptr;
};

/// Each output is its input after `rounds` of arithmetic. They may be one array.
void launch_mix(std::span<const float> in, std::span<float> out, int rounds, cudaStream_t stream);
/// Folds each value into a running mean, and puts that mean in its place.
void launch_average(std::span<float> values, std::span<float> means, cudaStream_t stream);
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
