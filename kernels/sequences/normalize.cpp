#include "kernels/sequences/normalize.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/random.hpp"

namespace overlap::kernels {

Normalize::Normalize(std::size_t size, double tolerance)
    : Problem({Buffer::of<float>("y", Direction::In, size),
               Buffer::of<float>("x", Direction::Out, size)}),
      size_(size),
      tolerance_(tolerance) {}

Footprint Normalize::footprint(const Launch& /*launch*/) const {
  const Region all = elements<float>({0, size_});
  return {.reads = {{Y, all, {.aligned = all.size() * 2}}}, .writes = {{X, all}}};
}

void Normalize::fill(const Arrays& arrays) const { fill_uniform(arrays, Y, -1, 1); }

void Normalize::reference(const Piece& /*piece*/, const Arrays& arrays) const {
  const std::span y{arrays.row<float>(Y), size_};
  float largest = std::numeric_limits<float>::min();
  for (const float value : y) largest = std::max(largest, std::abs(value));
  std::ranges::transform(y, arrays.row<float>(X), [&](float value) { return value / largest; });
}

}  // namespace overlap::kernels
