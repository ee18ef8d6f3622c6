#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

namespace overlap {

namespace detail {
class JobChecker;
}

/// The size of a 2D or 3D array, in values: `depth` planes of `height` rows of `width` values.
struct Extent {
  std::size_t width = 1;
  std::size_t height = 1;
  std::size_t depth = 1;
};

/// Which values of an array a range of items touches. `split` and its like make one.
class Pattern {
 public:
  /// A hint of how many times over the kernel loads the array from global memory, past its caches.
  /// It is used where the kernel cannot be timed on mapped memory, as when there is no GPU.
  [[nodiscard]] Pattern rereads(double factor) const {
    Pattern changed = *this;
    changed.rereads_ = factor;
    return changed;
  }

  /// For an array that is cut by rows, columns, planes or tiles: a chunk also reads `width` more of
  /// them on each side, as far as the array goes.
  [[nodiscard]] Pattern with_halo(std::size_t width) const {
    Pattern changed = *this;
    changed.halo_width_ = width;
    return changed;
  }
  /// For an input: a runner sends it once and keeps it on the device, until `Runner::changed`.
  [[nodiscard]] Pattern kept() const {
    Pattern changed = *this;
    changed.kept_ = true;
    return changed;
  }

 private:
  enum class Cut : std::uint8_t { Columns, Rows, Planes, Tiles };
  struct Shape {
    Cut cut;
    Extent extent;
    std::size_t pitch;
  };

  static Pattern of(Shape shape) {
    Pattern pattern;
    pattern.shape_ = shape;
    return pattern;
  }

  friend class Job;
  friend class detail::JobChecker;
  friend Pattern split(std::size_t per_item);
  friend Pattern halo(std::size_t before, std::size_t after, std::size_t per_item);
  friend Pattern whole();
  friend Pattern by_rows(Extent extent, std::size_t pitch);
  friend Pattern by_columns(Extent extent, std::size_t pitch);
  friend Pattern by_planes(Extent extent, std::size_t pitch);
  friend Pattern by_tiles(Extent extent, std::size_t pitch);
  template <class Offsets>
  friend Pattern by_offsets(const Offsets& offsets);

  std::size_t per_item_ = 0;
  std::size_t before_ = 0;
  std::size_t after_ = 0;
  bool has_halo_ = false;
  bool whole_ = false;
  std::optional<std::vector<std::size_t>> offsets_;
  std::size_t offsets_unit_ = 0;  // of which every item's first offset is a multiple
  std::optional<double> rereads_;
  std::optional<Shape> shape_;
  std::size_t halo_width_ = 0;
  bool kept_ = false;
};

/// Each item has `per_item` values of its own. Zero means the array's size over the item count.
inline Pattern split(std::size_t per_item = 0) {
  Pattern pattern;
  pattern.per_item_ = per_item;
  return pattern;
}

/// As `split`, and a chunk also reads `before` and `after` more values on its two sides, as far as
/// the array goes. They count values, not items or bytes: with rows of W values as items,
/// `halo(W, W)` is the row above and the row below. It is for inputs only.
inline Pattern halo(std::size_t before, std::size_t after, std::size_t per_item = 0) {
  Pattern pattern = split(per_item);
  pattern.has_halo_ = true;
  pattern.before_ = before;
  pattern.after_ = after;
  return pattern;
}

/// Every item may read any value.
inline Pattern whole() {
  Pattern pattern;
  pattern.whole_ = true;
  return pattern;
}

/// Item i has the values from `offsets[i]` up to `offsets[i + 1]`.
template <class Offsets>
Pattern by_offsets(const Offsets& offsets) {
  Pattern pattern;
  pattern.offsets_.emplace(std::begin(offsets), std::end(offsets));
  return pattern;
}

// For 2D and 3D arrays. `pitch` is the count of values from one row to the next, or zero if that is
// the width. It is the same on the device, and what lies between rows is left alone.

/// Item i has row i, of every plane. In a job over an extent, a chunk has `Chunk::rows`.
inline Pattern by_rows(Extent extent, std::size_t pitch = 0) {
  return Pattern::of({Pattern::Cut::Rows, extent, pitch});
}

/// Item i has column i, of every plane. In a job over an extent, a chunk has `Chunk::columns`.
inline Pattern by_columns(Extent extent, std::size_t pitch = 0) {
  return Pattern::of({Pattern::Cut::Columns, extent, pitch});
}

/// Item i has plane i. In a job over an extent, a chunk has `Chunk::planes`.
inline Pattern by_planes(Extent extent, std::size_t pitch = 0) {
  return Pattern::of({Pattern::Cut::Planes, extent, pitch});
}

/// For a job over the same extent: a chunk has the values in its planes, rows and columns.
inline Pattern by_tiles(Extent extent, std::size_t pitch = 0) {
  return Pattern::of({Pattern::Cut::Tiles, extent, pitch});
}

}  // namespace overlap
