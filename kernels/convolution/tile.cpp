#include "kernels/convolution/tile.hpp"

#include <algorithm>
#include <utility>

namespace overlap::kernels::convolution {
namespace {

Tile one_step_tall(int warps, Extent filter) {
  // The swizzle repeats every eight rows and works within 32 floats.
  return {{warps * run, step_rows},
          round_up(step_rows + filter.height - 1, 8),
          round_up(warps * run + filter.width - 1, 32),
          false};
}

/// The height at which the busiest multiprocessor has the least to do.
int balanced_height(Tile tile, Extent image, int multiprocessors) {
  constexpr int most_steps = 16;
  constexpr double filling_the_ring = 0.25;  // in steps
  constexpr double lone_block = 1.1;         // has no other to fill its pauses
  std::pair best{1e300, 0};
  for (int steps = 1; steps <= std::min(most_steps, ceil_div(image.height, step_rows)); ++steps) {
    tile.size.height = steps * step_rows;
    const auto each = ceil_div<std::size_t>(tile.count_in(image), multiprocessors);
    const double time =
        static_cast<double>(each) * (steps + filling_the_ring) * (each == 1 ? lone_block : 1);
    best = std::min(best, {time, tile.size.height});
  }
  return best.second;
}

/// Tall enough to keep re-reads down, and to leave at most one block a multiprocessor.
int marching_height(Tile tile, Extent image, Extent filter, int multiprocessors) {
  constexpr double most_rereads = 1.28;
  const Bytes once = Tile{image}.loads(image, filter);
  // Fewer blocks overlap less and start storing sooner, and half can keep up with a light filter.
  constexpr int light_filter = 21 * 21;
  const int blocks = multiprocessors / (filter.width * filter.height <= light_filter ? 2 : 1);
  const int down = std::max(1, blocks / ceil_div(image.width, tile.size.width));
  tile.size.height = round_up(ceil_div(image.height, down), step_rows);
  constexpr int tallest = 4096;  // past this the rows that tiles share no longer matter
  while (tile.size.height < std::min(image.height, tallest) &&
         tile.loads(image, filter) / once > most_rereads) {
    tile.size.height += step_rows;
  }
  return tile.size.height;
}

}  // namespace

Bytes Tile::loads(Extent image, Extent filter) const {
  constexpr int sector = 8;  // the least that the memory system fetches, in floats
  const int border = filter.width - 1;
  const std::size_t width =
      image.width + border + (ceil_div(image.width, size.width) - 1) * round_up(border, sector);
  const std::size_t height =
      image.height + ceil_div(image.height, size.height) * (filter.height - 1);
  return Bytes{sizeof(float)} * width * height;
}

Tile choose_tile(Extent image, Extent filter, bool input_mapped, const DeviceShape& device) {
  const auto multiprocessors = static_cast<int>(device.multiprocessors);
  Tile tile = one_step_tall(max_warps, filter);
  while (tile.shared_memory() > device.shared_memory_per_block && tile.warps() > 1) {
    tile = one_step_tall(tile.warps() / 2, filter);
  }

  if (input_mapped) {
    tile.size.height = marching_height(tile, image, filter, multiprocessors);
    return tile;  // the bus is full already, and loading ahead would only delay the first stores
  }
  if (tile.warps() == max_warps && 2 * tile.count_in(image) <= multiprocessors) {
    tile = one_step_tall(max_warps / 2, filter);  // a scheduler for each warp
  } else {
    tile.size.height = balanced_height(tile, image, multiprocessors);
  }

  // Loading a step ahead pays only while two blocks still fit on a multiprocessor.
  Tile ahead = tile;
  ahead.ring_rows += step_rows;
  ahead.prefetches = true;
  const bool fits = ahead.shared_memory() * 2 + 1_KiB <= device.shared_memory_per_block;
  return tile.size.height > step_rows && fits ? ahead : tile;
}

}  // namespace overlap::kernels::convolution
