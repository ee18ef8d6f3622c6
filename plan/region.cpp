#include "overlap/plan/region.hpp"

namespace overlap {

std::vector<Range> split_evenly(std::size_t count, std::size_t parts, std::size_t granule) {
  const std::size_t granules = ceil_div(count, granule);
  parts = std::min(parts, granules);
  const auto cut = [&](std::size_t part) {
    return std::min(count, granules * part / parts * granule);
  };
  std::vector<Range> ranges;
  ranges.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) ranges.push_back({cut(part), cut(part + 1)});
  return ranges;
}

}  // namespace overlap
