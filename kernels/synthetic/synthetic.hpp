#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

/// A kernel of any proportions, for calibration and validation. For each tile, a block adds up its
/// part of every input, spins for a set count of multiply-adds, and fills its part of every output.
class Synthetic final : public Problem {
 public:
  static constexpr std::size_t threads = 256;
  static constexpr std::size_t max_arrays = 6;
  static constexpr int loads_ahead = 4;  // of one array, that a thread has in flight
  /// The spin is a linear congruential generator (Numerical Recipes'), which the CPU can leap.
  static constexpr std::uint32_t multiplier = 1664525;
  static constexpr std::uint32_t increment = 1013904223;

  struct Array {
    Direction direction = Direction::In;
    std::size_t words = 0;   // of each tile
    std::size_t halo = 0;    // words of the next tiles that a tile also reads
    std::size_t period = 0;  // if not zero, it holds only this many tiles, which all share
  };

  struct Recipe {
    std::size_t tiles = 1;
    std::vector<Array> arrays;
    std::uint32_t spins = 0;  // for each thread and tile

    [[nodiscard]] std::string describe() const;
  };

  Synthetic(Recipe recipe, const DeviceShape& device);

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  [[nodiscard]] bool can_pace() const override { return true; }
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId /*buffer*/, std::size_t /*column*/) const override {
    return 0;
  }
  [[nodiscard]] Launcher launcher() const override;

 private:
  [[nodiscard]] std::size_t resident_blocks() const;

  Recipe recipe_;
  DeviceShape device_;
};

/// The workload at a position of a seed's sequence: 1 MB to 1 GB in one to six buffers, with any
/// ratio of input, output and compute. Some have halos, shared inputs or misaligned tiles.
Synthetic::Recipe draw_recipe(std::uint64_t seed, std::size_t position);

}  // namespace overlap::kernels
