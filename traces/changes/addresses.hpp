#pragma once

#include "plan/region_map.hpp"

namespace overlap::traces {

/// A set of bytes, by their addresses. An empty range, which stands for an unknown one, meets none.
class AddressSet {
 public:
  void add(Range bytes) { held_.assign({{0, 1}, bytes}, true); }
  [[nodiscard]] bool meets(Range bytes) const { return !held_.filled({{0, 1}, bytes}).empty(); }
  /// Returns whether none of the bytes were there before.
  bool add_new(Range bytes) {
    const bool is_new = !meets(bytes);
    add(bytes);
    return is_new;
  }

 private:
  plan::RegionMap<bool> held_;
};

}  // namespace overlap::traces
