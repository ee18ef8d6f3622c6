#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "overlap/plan/region.hpp"

namespace overlap::plan {

/// Remembers a value, such as the last writer, for each byte of a buffer. It holds bands of rows,
/// each cut into spans, so a query costs a logarithm plus the pieces that it touches.
template <class Value>
class RegionMap {
 public:
  void erase(Region region) { assign(region, std::nullopt); }
  void assign(Region region, const std::optional<Value>& value) {
    if (region.empty()) return;
    const auto end = cut(bands_, region.rows.end);
    for (auto band = cut(bands_, region.rows.begin); band != end; ++band)
      assign(band->second, region.bytes, value);
  }

  /// Calls `visitor(part, optional value)` for disjoint parts that make up `region`, row by row.
  template <class Visitor>
  void visit(Region region, const Visitor& visitor) const {
    if (region.empty()) return;
    each_overlap(bands_, region.rows, [&](Range rows, const Spans& spans) {
      each_overlap(spans, region.bytes, [&](Range bytes, const std::optional<Value>& value) {
        visitor(Region{rows, bytes}, value);
      });
    });
  }

  /// The parts of `region` that have no value, merged into few rectangles.
  [[nodiscard]] std::vector<Region> gaps(Region region) const { return merged(region, false); }
  /// The parts that have one.
  [[nodiscard]] std::vector<Region> filled(Region region) const { return merged(region, true); }

 private:
  // Each entry holds from its key to the next key.
  using Spans = std::map<std::size_t, std::optional<Value>>;

  [[nodiscard]] std::vector<Region> merged(Region region, bool with_value) const {
    std::vector<Region> found;
    visit(region, [&](Region part, const std::optional<Value>& value) {
      if (value.has_value() != with_value) return;
      if (!found.empty() && found.back().rows == part.rows &&
          found.back().bytes.end == part.bytes.begin) {
        part.bytes.begin = found.back().bytes.begin;
        found.pop_back();
      }
      if (!found.empty() && found.back().bytes == part.bytes &&
          found.back().rows.end == part.rows.begin) {
        part.rows.begin = found.back().rows.begin;
        found.pop_back();
      }
      found.push_back(part);
    });
    return found;
  }

  /// Equal neighbours become one span, or a buffer that arrived in n chunks would cost n to ask
  /// about.
  static void assign(Spans& spans, Range bytes, const std::optional<Value>& value) {
    const auto last = cut(spans, bytes.end);
    const auto first = cut(spans, bytes.begin);
    first->second = value;
    spans.erase(std::next(first), last);
    if constexpr (std::equality_comparable<Value>) {
      if (last->second == value) spans.erase(last);
      if (first != spans.begin() && std::prev(first)->second == value) spans.erase(first);
    }
  }

  /// Plans mostly go through a buffer in order, so the end is tried first.
  template <class Map>
  static auto holding(Map& map, std::size_t at) {
    const auto last = std::prev(map.end());
    return last->first <= at ? last : std::prev(map.upper_bound(at));
  }

  template <class Map>
  static auto cut(Map& map, std::size_t at) {
    const auto entry = holding(map, at);
    return entry->first == at ? entry : map.emplace_hint(std::next(entry), at, entry->second);
  }

  template <class Map, class Visitor>
  static void each_overlap(const Map& map, Range range, const Visitor& visitor) {
    for (auto entry = holding(map, range.begin); entry != map.end() && entry->first < range.end;
         ++entry) {
      const auto next = std::next(entry);
      const std::size_t end =
          next == map.end() ? std::numeric_limits<std::size_t>::max() : next->first;
      visitor(intersect(range, {entry->first, end}), entry->second);
    }
  }

  std::map<std::size_t, Spans> bands_{{0, Spans{{0, std::nullopt}}}};
};

}  // namespace overlap::plan
