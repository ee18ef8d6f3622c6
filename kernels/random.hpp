#pragma once

#include <cstdint>

#include "overlap/plan/buffer.hpp"
#include "plan/parallel.hpp"

namespace overlap::kernels {

/// Random numbers by position rather than in sequence, so that threads can fill an array in any
/// order and every machine gets the same one. The mixer is SplitMix64's (Steele et al., 2014).
class RandomField {
 public:
  constexpr explicit RandomField(std::uint64_t seed) : origin_(mix(seed)) {}

  [[nodiscard]] constexpr std::uint64_t bits(std::uint64_t position) const {
    return mix(origin_ + position);
  }

  /// In [low, high).
  [[nodiscard]] constexpr double uniform(std::uint64_t position, double low = 0,
                                         double high = 1) const {
    return low + (high - low) * static_cast<double>(bits(position) >> 11U) * 0x1p-53;
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
    return x ^ (x >> 31U);
  }

  std::uint64_t origin_;
};

/// Sets each value of a buffer to `value(position)`, with positions counted along the rows.
template <class T, class Value>
void fill_with(const Arrays& arrays, BufferId id, const Value& value) {
  const std::size_t width = arrays.buffers[id].row_bytes / sizeof(T);
  plan::parallel_for_rows(arrays.buffers[id].rows, width, [&](std::size_t row, Range columns) {
    T* values = arrays.row<T>(id, row);
    for (std::size_t column = columns.begin; column < columns.end; ++column) {
      values[column] = static_cast<T>(value(row * width + column));
    }
  });
}

inline void fill_uniform(const Arrays& arrays, BufferId id, double low, double high) {
  const RandomField random{id};
  fill_with<float>(arrays, id, [&](std::size_t at) { return random.uniform(at, low, high); });
}

}  // namespace overlap::kernels
