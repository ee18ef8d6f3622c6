#include "kernels/convolution/convolution.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/grid.hpp"
#include "kernels/random.hpp"

namespace overlap::kernels {

Convolution::Convolution(Extent image, Extent filter, const DeviceShape& device)
    : Problem({Buffer::of<float>("input", Direction::In, image.width + filter.width - 1,
                                 image.height + filter.height - 1),
               Buffer::of<float>("output", Direction::Out, image.width, image.height)}),
      image_(image),
      filter_(filter),
      device_(device),
      weights_(static_cast<std::size_t>(filter.width) * filter.height) {
  const RandomField random{Output};
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    weights_[i] = static_cast<float>(random.uniform(i, 0.1, 1));
  }
  const float total = std::reduce(weights_.begin(), weights_.end());
  for (float& weight : weights_) weight /= total;
}

std::vector<Piece> Convolution::split(std::size_t chunks) const {
  std::vector<Piece> pieces;
  for (const Range rows : split_at_tiles(image_.height, chunks, convolution::step_rows, 1)) {
    pieces.push_back({rows, {0, static_cast<std::size_t>(image_.width)}});
  }
  return pieces;
}

Convolution::Shape Convolution::shape_of(const Launch& launch) const {
  const Extent band{image_.width, static_cast<int>(launch.piece.rows.size())};
  const auto tile = convolution::choose_tile(band, filter_, launch.mapped[Input], device_);
  return {band, tile, grid_for(tile.count_in(band), launch.mapped[Input], device_)};
}

Footprint Convolution::footprint(const Launch& launch) const {
  const auto [rows, columns] = launch.piece;
  const auto [band, tile, grid] = shape_of(launch);
  const Region input = elements<float>({rows.begin, rows.end + filter_.height - 1},
                                       {0, columns.end + filter_.width - 1});
  const std::size_t steps = static_cast<std::size_t>(ceil_div(band.width, tile.size.width)) *
                            ceil_div(band.height, convolution::step_rows);
  const std::size_t resident = std::min(grid, 2 * device_.multiprocessors);
  return {.reads = {{Input, input, {.aligned = tile.loads(band, filter_)}}},
          .writes = {{Output, elements<float>(rows, columns)}},
          .rounds = waves_of(steps, resident)};
}

void Convolution::fill(const Arrays& arrays) const { fill_uniform(arrays, Input, 0, 1); }

void Convolution::reference(const Piece& piece, const Arrays& arrays) const {
  std::vector<double> sums(image_.width);
  for (std::size_t y = piece.rows.begin; y < piece.rows.end; ++y) {
    std::ranges::fill(sums, 0);
    auto weight = weights_.begin();
    for (int down = 0; down < filter_.height; ++down) {
      for (int right = 0; right < filter_.width; ++right) {
        const float* pixels = arrays.row<float>(Input, y + down) + right;
        const double factor = *weight++;
        for (int x = 0; x < image_.width; ++x) sums[x] += factor * pixels[x];
      }
    }
    std::ranges::copy(sums, arrays.row<float>(Output, y));
  }
}

double Convolution::tolerance(BufferId /*buffer*/, std::size_t /*column*/) const {
  // Roundings add up like a random walk, and no partial sum exceeds 2.
  return (4 + std::sqrt(weights_.size())) * 2 * std::numeric_limits<float>::epsilon();
}

}  // namespace overlap::kernels
