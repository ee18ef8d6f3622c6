#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::machine {

struct Link {
  double gigatransfers = 0;  // a second, on each lane
  std::size_t lanes = 0;

  /// Zero if it is no PCIe speed.
  [[nodiscard]] int generation() const;
  /// In each direction, after line coding and before packet headers.
  [[nodiscard]] Rate limit() const;
  [[nodiscard]] std::string describe() const;
};

/// What surrounds a GPU and may slow its transfers. What could not be read is empty.
struct Platform {
  static constexpr Bytes unlimited{std::size_t{1} << 53U};

  std::optional<Link> port_link;  // the best that the port above the GPU can do
  /// The slowest link between that port and the CPU, if there is a switch.
  std::optional<Link> uplink;
  std::optional<std::size_t> numa_nodes;
  std::optional<bool> on_gpu_node;  // the process may run only on cores near the GPU
  std::optional<bool> iommu_translates;
  std::optional<bool> virtual_machine;
  std::optional<bool> wsl;
  std::optional<bool> mps;
  std::optional<Bytes> memory;    // the host's, or the control group's limit if that is less
  std::optional<Bytes> lockable;  // ulimit -l
  /// Those of CUDA's variables that bear on timing and are set.
  std::optional<std::map<std::string, std::string>> environment;
};

/// A GPU and its host. What could not be read is empty, or negative for a node.
struct Machine {
  std::string host;
  std::string cpu;
  std::string gpu;
  std::string gpu_uuid;
  std::string pci_address;
  std::string driver;
  std::string toolkit;
  std::optional<Link> link;  // under load, since an idle link slows down to save power
  std::optional<Link> best_link;
  int numa_node = -1;
  std::string numa_binding;
  std::size_t copy_engines = 0;
  DeviceShape shape;
  Platform platform;
  std::optional<Bytes> gpu_memory;  // older files lack it

  /// That, or else what the GPU's name says.
  [[nodiscard]] std::optional<Bytes> gpu_memory_or_guess() const;
};

/// The ways in which two machines differ, in words. None if they are the same.
std::vector<std::string> differences(const Machine& a, const Machine& b);

}  // namespace overlap::machine
