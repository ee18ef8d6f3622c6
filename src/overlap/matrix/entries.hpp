#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "overlap/matrix/csr.hpp"
#include "overlap/matrix/header.hpp"

namespace overlap::market {

/// Indices count from 0.
struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// Collects entries in any order and compresses them into rows. Throws `InputError`.
class Entries {
 public:
  explicit Entries(Symmetry symmetry) : symmetry_(symmetry) {}

  void add(const Entry& entry);

  /// True once a symmetric matrix has been given entries on both sides of its diagonal.
  [[nodiscard]] bool straddle_diagonal() const { return below_ != 0 && above_ != 0; }
  /// An entry that was given along with its mirror image.
  [[nodiscard]] std::optional<Entry> find_mirrored_pair() const;

  /// Mirrors the entries as the symmetry asks, and sums those that share a position.
  CsrMatrix compress(std::size_t rows, std::size_t columns) &&;

 private:
  [[nodiscard]] std::size_t mirrored_count() const { return listed_.size() + below_ + above_; }
  template <class Visit>
  void for_each_mirrored(Visit visit) const;

  Symmetry symmetry_;
  std::deque<Entry> listed_;  // grows without the second copy that a vector would need
  std::size_t below_ = 0;     // these two count the entries that get a mirror image
  std::size_t above_ = 0;
};

}  // namespace overlap::market
