#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap {

struct Link {
  double gigatransfers = 0;  // a second, on each lane
  std::size_t lanes = 0;

  /// Zero if it is no PCIe speed.
  [[nodiscard]] int generation() const;
  /// In each direction, after line coding and before packet headers.
  [[nodiscard]] Rate limit() const;
  [[nodiscard]] std::string describe() const;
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
};

/// Where a file came from.
struct Origin {
  Machine machine;
  std::string version;
  std::string commit;
  std::string date;
  std::string command;

  static Origin now(Machine machine, std::string command);
};

/// The ways in which two machines differ, in words. None if they are the same.
std::vector<std::string> differences(const Machine& a, const Machine& b);

std::string_view program_version();
std::string_view program_commit();

}  // namespace overlap
