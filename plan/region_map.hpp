#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <iterator>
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
    if (region.empty() || (!value && bands_.empty())) return;
    auto band = cut(bands_, region.rows.begin);
    for (std::size_t row = region.rows.begin; row < region.rows.end;) {
      if (band == bands_.end() || band->first > row) {
        const std::size_t end =
            band == bands_.end() ? region.rows.end : std::min(region.rows.end, band->first);
        band = bands_.emplace_hint(band, row, Interval<Spans>{end, {}});
      }
      if (band->second.end > region.rows.end) cut(bands_, region.rows.end);
      assign(band->second.value, region.bytes, value);
      row = band->second.end;
      band = after(bands_, band);
    }
  }

  /// Calls `visitor(part, optional value)` for disjoint parts that make up `region`, row by row.
  template <class Visitor>
  void visit(Region region, const Visitor& visitor) const {
    if (region.empty()) return;
    each_part(bands_, region.rows, [&](Range rows, const Spans& spans) {
      each_part(spans, region.bytes, [&](Range bytes, const std::optional<Value>& value) {
        visitor(Region{rows, bytes}, value);
      });
    });
  }

  /// The parts of `region` that have no value, merged into few rectangles.
  [[nodiscard]] std::vector<Region> gaps(Region region) const { return merged(region, false); }
  /// The parts that have one.
  [[nodiscard]] std::vector<Region> filled(Region region) const { return merged(region, true); }

 private:
  template <class Held>
  struct Interval {
    std::size_t end;
    Held value;
  };
  /// By where they begin. Nothing is stored for the gaps between them.
  template <class Held>
  using Intervals = std::map<std::size_t, Interval<Held>>;
  using Spans = Intervals<std::optional<Value>>;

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
    auto next = reaching(spans, bytes.begin);
    if (next != spans.end() && next->first < bytes.end) {
      if (next->first <= bytes.begin && next->second.end >= bytes.end &&
          equal(next->second.value, value))
        return;
      next = cut(spans, bytes.begin);
      next = spans.erase(next, cut(spans, bytes.end));
    }
    if (!value) return;
    if (next != spans.end() && next->first == bytes.end && equal(next->second.value, value)) {
      bytes.end = next->second.end;
      next = spans.erase(next);
    }
    if (next != spans.begin()) {
      auto& before = std::prev(next)->second;
      if (before.end == bytes.begin && equal(before.value, value)) {
        before.end = bytes.end;
        return;
      }
    }
    spans.emplace_hint(next, bytes.begin, Interval<std::optional<Value>>{bytes.end, value});
  }

  static bool equal(const std::optional<Value>& first, const std::optional<Value>& second) {
    if constexpr (std::equality_comparable<Value>) return first == second;
    return false;
  }

  /// The first interval that ends after `at`. Plans mostly go through a buffer in order, so the
  /// last is tried first.
  template <class Map>
  static auto reaching(Map& map, std::size_t at) {
    if (map.empty()) return map.end();
    const auto last = std::prev(map.end());
    if (last->first <= at) return last->second.end > at ? last : map.end();
    const auto next = map.upper_bound(at);
    return next != map.begin() && std::prev(next)->second.end > at ? std::prev(next) : next;
  }

  /// From the last interval, `std::next` would climb the whole tree.
  template <class Map, class Iterator>
  static Iterator after(Map& map, Iterator entry) {
    return entry == std::prev(map.end()) ? map.end() : std::next(entry);
  }

  /// Splits any interval that straddles `at`, and returns the first from there on.
  template <class Map>
  static auto cut(Map& map, std::size_t at) {
    const auto entry = reaching(map, at);
    if (entry == map.end() || entry->first >= at) return entry;
    const auto rest = map.emplace_hint(after(map, entry), at, entry->second);
    entry->second.end = at;
    return rest;
  }

  /// A gap is visited with an empty value.
  template <class Held, class Visitor>
  static void each_part(const Intervals<Held>& map, Range range, const Visitor& visitor) {
    for (auto entry = reaching(map, range.begin); entry != map.end() && entry->first < range.end;
         entry = after(map, entry)) {
      const Range part = intersect(range, {entry->first, entry->second.end});
      if (range.begin < part.begin) visitor(Range{range.begin, part.begin}, Held{});
      visitor(part, entry->second.value);
      if (part.end == range.end) return;
      range.begin = part.end;
    }
    visitor(range, Held{});
  }

  Intervals<Spans> bands_;
};

}  // namespace overlap::plan
