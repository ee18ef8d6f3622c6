#include "overlap/records/system.hpp"

#include <fstream>

namespace overlap {
namespace {

namespace fs = std::filesystem;

template <class T>
std::optional<T> first_word(const fs::path& file) {
  T value{};
  return std::ifstream{file} >> value ? std::optional{value} : std::nullopt;
}

/// The text after the colon, on the first line that starts with `key`.
std::string labelled(const fs::path& file, std::string_view key) {
  std::ifstream lines{file};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t text = line.find_first_not_of(" \t", line.find(':') + 1);
    return text == std::string::npos ? "" : line.substr(text);
  }
  return {};
}

fs::path device_folder(const fs::path& root, const std::string& pci_address) {
  return root / "sys/bus/pci/devices" / pci_address;
}

std::optional<Link> read_link(const fs::path& device, const std::string& which) {
  const auto speed = first_word<double>(device / (which + "_link_speed"));
  const auto lanes = first_word<std::size_t>(device / (which + "_link_width"));
  // A link that is down, or hidden by a hypervisor, shows a width of 0, 63 or 255.
  if (!speed || !lanes || *speed <= 0 || *lanes == 0 || *lanes > 32) return std::nullopt;
  return Link{*speed, *lanes};
}

}  // namespace

std::optional<Link> current_link(const std::string& pci_address, const fs::path& root) {
  return read_link(device_folder(root, pci_address), "current");
}

Machine inspect_system(const std::string& pci_address, const fs::path& root) {
  const fs::path device = device_folder(root, pci_address);
  return {.host = first_word<std::string>(root / "proc/sys/kernel/hostname").value_or(""),
          .cpu = labelled(root / "proc/cpuinfo", "model name"),
          .pci_address = pci_address,
          .driver = first_word<std::string>(root / "sys/module/nvidia/version").value_or(""),
          .link = read_link(device, "current"),
          .best_link = read_link(device, "max"),
          .numa_node = first_word<int>(device / "numa_node").value_or(-1)};
}

}  // namespace overlap
