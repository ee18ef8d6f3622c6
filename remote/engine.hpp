#pragma once

#include <memory>
#include <span>

#include "formats/profile_file.hpp"
#include "plan/transfers.hpp"

namespace overlap::remote {

/// Runs a plan on arrays at these addresses, and returns for how long its kernels ran. If it
/// throws, nothing is left in flight.
using Execution = std::function<Seconds(std::span<std::byte* const> addresses, plan::Gate& gate)>;

/// All that a server needs of a GPU.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Its machine has the GPU's usable memory.
  virtual formats::ProfileRecord profile() = 0;
  /// For as long as the result lasts.
  virtual std::shared_ptr<void> pin(std::span<std::byte> memory) = 0;
  /// A copy on the device.
  virtual std::shared_ptr<std::byte> upload(std::span<std::byte> memory) = 0;
  /// The plan maps nothing. The problem must outlive the result.
  virtual Execution prepare(const Problem& problem, const Arrays& host, plan::Plan plan) = 0;
};

/// On the current device.
std::unique_ptr<Engine> make_gpu_engine();
/// With each problem's CPU reference in the kernel's place.
std::unique_ptr<Engine> make_cpu_engine();

}  // namespace overlap::remote
