#pragma once

#include <string>

#include "overlap/plan/errors.hpp"
#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

/// C = A B in single precision, all three row-major. Pieces are rectangles of C.
class Matmul final : public Problem {
 public:
  enum Buffers : std::uint8_t { A, B, C };

  /// True FP32, or as accurate a product from tensor cores, which only sm_90 can run.
  enum class Arithmetic : std::uint8_t { Fp32, Tensor };

  struct Size {
    std::size_t rows;
    std::size_t columns;
    std::size_t depth;
  };

  /// A block's part of C, and the depth that it takes from A and B at each step.
  struct Tile {
    int rows;
    int columns;
    int depth;

    /// A's part is kept transposed, and padded so that transposing it meets few bank conflicts.
    [[nodiscard]] constexpr int a_pitch() const { return rows + 4; }
    [[nodiscard]] constexpr int stage_floats() const { return depth * (a_pitch() + columns); }
    [[nodiscard]] constexpr Bytes shared_memory() const {
      return Bytes{2 * sizeof(float)} * stage_floats();
    }
    [[nodiscard]] constexpr std::size_t count_in(const Piece& piece) const {
      return ceil_div<std::size_t>(piece.rows.size(), rows) *
             ceil_div<std::size_t>(piece.columns.size(), columns);
    }
    friend constexpr bool operator==(Tile, Tile) = default;
  };

  /// On device memory: as fast as larger tiles, and small pieces still spread over the GPU.
  static constexpr Tile device_tile{64, 128, 16};
  /// On mapped memory, where the time follows the bytes loaded: the most that registers hold.
  /// The deeper one loads whole cache lines of A, but needs more shared memory than sm_75 has.
  static constexpr Tile mapped_tile{128, 256, 32};
  static constexpr Tile shallow_mapped_tile{128, 256, 16};
  static constexpr int device_tiles_per_multiprocessor = 3;
  /// On any memory. One fills a multiprocessor's registers.
  static constexpr Tile tensor_tile{128, 128, 32};

  Matmul(Size size, const DeviceShape& device, Arithmetic arithmetic = Arithmetic::Fp32);

  /// Panels of A and of B arrive in turn, and each piece is the band of C that the newest panel
  /// completes. Work can then start after a sliver of each input, not after all of B.
  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override;
  /// Throws `NoDevice` if the current GPU lacks the arithmetic.
  [[nodiscard]] Launcher launcher() const override;

  /// Throws `NoDevice` unless a GPU of this architecture, such as 90, has `Arithmetic::Tensor`.
  static void require_tensor_cores(int architecture) {
    if (architecture == 90) return;
    throw NoDevice(
        "matmul-tensor needs the tensor cores of sm_90, as in an H100 or H200, and this GPU is "
        "sm_" +
        std::to_string(architecture) + ". matmul runs on any");
  }

  [[nodiscard]] Size size() const { return size_; }

 private:
  [[nodiscard]] Tile tile_for(const Launch& launch) const;
  [[nodiscard]] Launcher tensor_launcher() const;

  Size size_;
  DeviceShape device_;
  Arithmetic arithmetic_;
};

}  // namespace overlap::kernels
