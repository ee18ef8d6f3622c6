#pragma once

#include "overlap/plan/workload.hpp"

namespace overlap::kernels {

/// x = y / max |y|. Every result needs all of y, so it is one piece.
class Normalize final : public Problem {
 public:
  enum Buffers : std::uint8_t { Y, X };

  /// `tolerance` allows for the errors that y arrives with.
  Normalize(std::size_t size, double tolerance);

  [[nodiscard]] std::vector<Piece> split(std::size_t /*chunks*/) const override {
    return {{{0, 1}, {0, size_}}};
  }
  [[nodiscard]] Footprint footprint(const Launch& launch) const override;
  void fill(const Arrays& arrays) const override;
  void reference(const Piece& piece, const Arrays& arrays) const override;
  [[nodiscard]] double tolerance(BufferId /*buffer*/, std::size_t /*column*/) const override {
    return tolerance_;
  }
  [[nodiscard]] Launcher launcher() const override;

 private:
  std::size_t size_;
  double tolerance_;
};

}  // namespace overlap::kernels
