#pragma once

#include "kernels/convolution/tile.hpp"
#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

/// The weighted average of each pixel's neighbourhood, under a general filter of odd width and
/// height. The input carries its border. Pieces are bands of rows, with a halo below.
class Convolution final : public Problem {
 public:
  enum Buffers : std::uint8_t { Input, Output };
  using Extent = convolution::Extent;

  Convolution(Extent image, Extent filter, const DeviceShape& device);

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  [[nodiscard]] bool can_pace() const override { return true; }
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override;
  [[nodiscard]] Launcher launcher() const override;

  /// Row by row. They sum to 1.
  [[nodiscard]] const std::vector<float>& weights() const { return weights_; }

 private:
  struct Shape {
    Extent band;
    convolution::Tile tile;
    std::size_t grid;
  };
  [[nodiscard]] Shape shape_of(const Launch& launch) const;

  Extent image_;
  Extent filter_;
  DeviceShape device_;
  std::vector<float> weights_;
};

}  // namespace overlap::kernels
