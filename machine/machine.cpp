#include "machine/machine.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

namespace overlap::machine {

int Link::generation() const {
  constexpr std::array speeds{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
  const auto* const found = std::ranges::find(speeds, gigatransfers);
  return found == speeds.end() ? 0 : static_cast<int>(found - speeds.begin()) + 1;
}

Rate Link::limit() const {
  const double coding = gigatransfers <= 5    ? 8.0 / 10
                        : gigatransfers <= 32 ? 128.0 / 130
                                              : 242.0 / 256;
  return {gigatransfers * 1e9 * coding * static_cast<double>(lanes) / 8};
}

std::string Link::describe() const {
  return generation() > 0 ? fmt::format("PCIe {} x{}", generation(), lanes)
                          : fmt::format("{} GT/s x{}", gigatransfers, lanes);
}

std::optional<Bytes> Machine::gpu_memory_or_guess() const {
  if (gpu_memory) return gpu_memory;
  if (gpu.find("GH200") != std::string::npos && gpu.find(" MIG ") == std::string::npos)
    return {};  // its name gives the CPU's
  // The last, since a MIG instance is named as in "NVIDIA A100-SXM4-40GB MIG 1g.5gb".
  const std::size_t unit = gpu.rfind(gpu.find(" MIG ") == std::string::npos ? "GB" : "gb");
  if (unit != std::string::npos && unit > 0) {
    const std::size_t start = gpu.find_last_not_of("0123456789", unit - 1) + 1;
    unsigned short gibibytes = 0;
    std::from_chars(gpu.data() + start, gpu.data() + unit, gibibytes);
    if (gibibytes > 0) return 1024_MiB * gibibytes;
  }
  return gpu.starts_with("NVIDIA H200") && gpu.find(" MIG ") == std::string::npos
             ? std::optional{1024_MiB * 141}
             : std::nullopt;
}

std::vector<std::string> differences(const Machine& a, const Machine& b) {
  std::vector<std::string> found;
  const auto compare = [&](std::string_view what, const std::string& one,
                           const std::string& other) {
    if (one != other) found.push_back(fmt::format("{} {} and {}", what, one, other));
  };
  compare("GPU", a.gpu, b.gpu);
  if (a.gpu == b.gpu) compare("card", a.gpu_uuid, b.gpu_uuid);
  compare("host", a.host, b.host);
  if (a.link && b.link) compare("link", a.link->describe(), b.link->describe());
  compare("driver", a.driver, b.driver);
  return found;
}

}  // namespace overlap::machine
