#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/executor.hpp"

namespace overlap::runtime {

/// A pool for each GPU.
class StreamPools {
 public:
  explicit StreamPools(unsigned flags = cudaStreamNonBlocking) : flags_(flags) {}

  StreamPool& operator[](int gpu) { return pools_.try_emplace(gpu, flags_).first->second; }

 private:
  unsigned flags_;
  std::map<int, StreamPool> pools_;
};

/// A launcher and device memory for a problem on each of some GPUs. One may be listed twice.
class Contexts {
 public:
  /// Each gets the room that `room` needs.
  Contexts(const Problem& problem, const Arrays& host, const plan::Plan& room,
           std::span<const int> gpus, StreamPools& streams);
  Contexts(const Contexts&) = delete;
  Contexts& operator=(const Contexts&) = delete;

  [[nodiscard]] const std::vector<Context>& contexts() const { return contexts_; }
  void poison() const;
  /// See `BufferAddresses::bind`.
  void bind(std::span<std::byte* const> addresses);

 private:
  std::deque<Launcher> launchers_;
  std::deque<DeviceBuffers> buffers_;
  std::vector<Context> contexts_;
};

}  // namespace overlap::runtime
