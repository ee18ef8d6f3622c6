#pragma once

#include <bitset>
#include <map>

#include "overlap/plan/names.hpp"
#include "traces/trace.hpp"

namespace overlap::traces {

enum class Change : std::uint8_t { Pin, Batch, Keep, Reuse, Overlap, Unsync };

inline constexpr Names<Change, 6> change_names{
    "change", {"pin", "batch", "keep", "reuse", "overlap", "unsync"}};

class Changes : public std::bitset<change_names.names.size()> {
 public:
  using bitset::bitset;
  Changes(std::initializer_list<Change> changes) {
    for (const Change change : changes) set(static_cast<std::size_t>(change));
  }

  [[nodiscard]] bool has(Change change) const { return test(static_cast<std::size_t>(change)); }
  [[nodiscard]] bool is_within(const Changes& others) const { return (*this & ~others).none(); }
};

/// What a change found to do.
struct Effect {
  std::size_t count =
      0;  // of copies, allocations or syncs that it removed, or iterations that it overlapped
  std::size_t chunked = 0;         // steps that overlap cut into chunks
  std::map<Index, Seconds> sites;  // with the recorded time of their calls

  [[nodiscard]] bool empty() const { return count + chunked == 0; }
  void add_site(const Call& call) {
    if (call.site != none) sites[call.site] += call.end - call.start;
  }
};

}  // namespace overlap::traces
