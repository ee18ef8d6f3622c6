#pragma once

#include "kernels/spmv/sources.hpp"
#include "kernels/spmv/tiles.hpp"
#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

/// y = A x, with A in compressed rows. A piece is a range of rows, with about as many entries as
/// the others; its `columns` are the tiles that hold those rows.
class Spmv final : public Problem {
 public:
  enum Buffers : std::uint8_t { X, Tiles, Offsets, Indices, Values, Y };

  Spmv(spmv::Source source, const DeviceShape& device);

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override;
  [[nodiscard]] Launcher launcher() const override;

 private:
  /// How a mapped x is held in the shared memory of clusters of blocks.
  struct XCache {
    int slice_bits;  // a block holds 2 to this power of values
    std::size_t cluster;
    std::size_t grid;
  };

  Spmv(std::vector<spmv::Tile> tiles, spmv::Source&& source, const DeviceShape& device);
  [[nodiscard]] XCache x_cache(const Piece& piece) const;

  spmv::Source source_;
  std::vector<spmv::Tile> tiles_;
  DeviceShape device_;
};

}  // namespace overlap::kernels
