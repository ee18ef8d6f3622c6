#include "kernels/seawater/ocean.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/grid.hpp"
#include "kernels/random.hpp"

namespace overlap::kernels::seawater {

double pressure_at(double depth) {
  const double bar =
      0.059808 * (std::exp(-0.025 * depth) - 1) + 0.100766 * depth + 2.28405e-7 * depth * depth;
  return 10 * bar;
}

std::vector<Range> split_columns(std::size_t columns, std::size_t parts) {
  return split_at_tiles(columns, parts, 128, row_alignment / sizeof(int));
}

Ocean Ocean::of(std::size_t columns, std::size_t levels) {
  Ocean ocean{columns, {}};
  for (std::size_t level = 0; level < levels; ++level) {
    const double down =
        static_cast<double>(level) / static_cast<double>(std::max<std::size_t>(levels - 1, 1));
    ocean.pressures.push_back(
        pressure_at(std::lerp(5.0, 5500.0, down * (0.07 + 0.93 * down * down))));
  }
  return ocean;
}

void Ocean::fill(const Arrays& arrays, BufferId temperature, BufferId salinity) const {
  const RandomField warmth{temperature};
  fill_with<double>(arrays, temperature, [&](std::size_t point) {
    return warmth.uniform(point, -2.5, 2 + 28 / (1 + pressures[point / columns] / 400));
  });
  const RandomField salt{salinity};
  fill_with<double>(arrays, salinity,
                    [&](std::size_t point) { return salt.uniform(point, 0.032, 0.038); });
}

}  // namespace overlap::kernels::seawater
