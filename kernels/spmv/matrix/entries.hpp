#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/spmv/matrix/csr.hpp"
#include "kernels/spmv/matrix/header.hpp"
#include "kernels/spmv/matrix/storage.hpp"

namespace overlap::kernels::market {

/// Indices count from 0.
struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// Collects entries in any order and compresses them into rows. Throws `InputError`.
class Entries {
 public:
  Entries(const Size& size, Symmetry symmetry);

  /// Adds the entry's mirror image too, if the symmetry gives it one.
  void add(const Entry& entry);

  /// True once a matrix with a symmetry has been given entries on both sides of its diagonal.
  [[nodiscard]] bool straddle_diagonal() const { return any_below_ && any_above_; }
  /// An entry that was listed along with its mirror image.
  [[nodiscard]] std::optional<Entry> find_mirrored_pair() const;

  /// Sums the entries that share a position.
  CsrMatrix compress() &&;

 private:
  /// The entries of some adjacent rows. Most files go column by column: sent straight to its row,
  /// each entry would miss the cache, but a band's rows fit in it.
  struct Band {
    Pile<Entry> listed;
    Pile<Entry> images;
  };

  Size size_;
  Symmetry symmetry_;
  int band_bits_;  // a band has 2^band_bits_ rows
  std::vector<Band> bands_;
  std::size_t count_ = 0;
  bool any_below_ = false;
  bool any_above_ = false;
};

}  // namespace overlap::kernels::market
