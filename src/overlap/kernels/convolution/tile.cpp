#include "overlap/kernels/convolution/tile.hpp"

namespace overlap::convolution {

Bytes Tile::shared_memory(Extent filter) const {
  return Bytes{sizeof(float)} *
         (ring_rows * ring_pitch + filter.height * weights_per_row(filter.width));
}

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
  const auto with_warps = [&](int warps) {
    // The swizzle repeats every eight rows and works within 32 floats.
    return Tile{{warps * run, step_rows},
                round_up(step_rows + filter.height - 1, 8),
                round_up(warps * run + filter.width - 1, 32)};
  };
  Tile tile = with_warps(max_warps);
  while (tile.shared_memory(filter) > device.shared_memory_per_block && tile.warps() > 1) {
    tile = with_warps(tile.warps() / 2);
  }
  if (!input_mapped) return tile;

  constexpr double most_rereads = 1.25;
  const Bytes once = Tile{image}.loads(image, filter);
  while (tile.size.height < image.height &&
         (tile.count_in(image) > static_cast<int>(device.multiprocessors) ||
          tile.loads(image, filter) / once > most_rereads)) {
    tile.size.height += step_rows;
  }
  return tile;
}

}  // namespace overlap::convolution
