#pragma once

#include "kernels/seawater/ocean.hpp"
#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

/// Sea-water density at every point of an ocean, in g/cm^3, and on request its derivatives.
/// Points are independent, so the work is one flat range that may be cut inside a level.
class State final : public Problem {
 public:
  enum Buffers : std::uint8_t { Temperature, Salinity, Density, ByTemperature, BySalinity };

  static constexpr unsigned threads = 256;
  /// Enough loads in flight to cover the latency of device memory.
  static constexpr unsigned points_per_thread = 4;
  static constexpr std::size_t tile_points = std::size_t{threads} * points_per_thread;

  /// By columns, its fields and its pieces are like buoydiff's, so that the two can share them.
  enum class Cut : std::uint8_t { Anywhere, ByColumns };

  State(seawater::Ocean ocean, bool derivatives, const DeviceShape& device,
        Cut cut = Cut::Anywhere);

  [[nodiscard]] std::vector<Piece> split(std::size_t chunks) const override;
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  [[nodiscard]] bool can_pace() const override { return true; }
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId buffer, std::size_t column) const override;
  [[nodiscard]] Launcher launcher() const override;

 private:
  [[nodiscard]] static std::size_t tiles_in(const Piece& piece) {
    return piece.rows.size() * ceil_div(piece.columns.size(), tile_points);
  }
  [[nodiscard]] std::size_t grid(const Launch& launch) const;

  seawater::Ocean ocean_;
  bool derivatives_;
  DeviceShape device_;
};

}  // namespace overlap::kernels
