#pragma once

#include "kernels/seawater/ocean.hpp"
#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

/// The buoyancy, at each level, of water brought down from the surface and from the level above.
/// Levels depend on each other and columns do not, so pieces are ranges of columns: one pitched
/// copy a field, with no halo.
class Buoydiff final : public Problem {
 public:
  enum Buffers : std::uint8_t { Temperature, Salinity, OceanLevels, FromSurface, FromAbove };

  static constexpr std::size_t threads = 128;
  /// How many levels a thread loads before it needs them.
  static constexpr int levels_ahead = 4;

  Buoydiff(seawater::Ocean ocean, const DeviceShape& device);

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  [[nodiscard]] bool can_pace() const override { return true; }
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override;
  [[nodiscard]] Launcher launcher() const override;

 private:
  [[nodiscard]] std::size_t grid(const Launch& launch) const;

  seawater::Ocean ocean_;
  DeviceShape device_;
};

}  // namespace overlap::kernels
