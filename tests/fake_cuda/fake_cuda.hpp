#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

namespace overlap::test {

/// A CUDA runtime on host memory, which records its calls and can fail at any of them. Work waits
/// in its stream until a call needs it done, and then runs in a seeded order that CUDA would allow,
/// so a missing dependency gives a wrong result. One exists at a time.
class FakeCuda {
 public:
  explicit FakeCuda(std::uint64_t seed = 1);
  FakeCuda(const FakeCuda&) = delete;
  FakeCuda& operator=(const FakeCuda&) = delete;
  ~FakeCuda();

  static FakeCuda& get();

  /// Stands for a kernel launch.
  void launch(cudaStream_t handle, std::function<void()> kernel);

  [[nodiscard]] bool idle() const;
  /// Once the runtime has freed what it caches.
  [[nodiscard]] std::size_t live_handles();

  /// Such as "cudaMemcpyAsync s0", "cudaEventRecord e1 s0". Handles are numbered as they were made.
  std::vector<std::string> calls;
  /// The call with this index returns an error.
  std::optional<std::size_t> failing_call;
  int device_count = 1;
  int max_pitch = 1 << 30;
  std::ptrdiff_t registered_offset = 0;  // of its address on the device, as under WSL2
  const void* read_only_mapping = nullptr;
  std::set<int> opened_devices;  // that have a context

  // The rest is for the calls themselves.

  struct Work {
    std::function<void()> action;
    std::vector<std::shared_ptr<const Work>> after;
    bool done = false;
    float finished_at = 0;
    int queries = 0;
  };
  using WorkPointer = std::shared_ptr<Work>;

  struct Stream {
    std::string name;
    bool blocking = true;
    WorkPointer last;
  };
  struct Event {
    std::string name;
    WorkPointer recorded;
  };
  struct Allocation {
    std::size_t size;
    cudaMemoryType type;
    bool read_only = false;
    std::ptrdiff_t device_offset = 0;
    int device = 0;
  };

  /// Records a call, and returns its status.
  cudaError_t enter(const std::string& call);
  Stream& stream(cudaStream_t handle);
  WorkPointer enqueue(cudaStream_t handle, std::function<void()> action,
                      const WorkPointer& awaited = {});
  void finish(const WorkPointer& work);
  void finish_all();
  /// The allocation that holds an address, or the map's end.
  std::map<const std::byte*, Allocation>::iterator find(const void* address);

  std::map<cudaStream_t, std::unique_ptr<Stream>> streams;
  std::map<cudaEvent_t, std::unique_ptr<Event>> events;
  std::map<const std::byte*, Allocation> allocations;
  std::size_t streams_made = 0;
  std::size_t events_made = 0;
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  bool capturing = false;

 private:
  Stream legacy_{"legacy"};
  Stream per_thread_{"per-thread"};
  std::vector<WorkPointer> pending_;
  std::mt19937_64 random_;
  float clock_ = 0;
};

}  // namespace overlap::test
