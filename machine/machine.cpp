#include "machine/machine.hpp"

#include <algorithm>
#include <array>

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
