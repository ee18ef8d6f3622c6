#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/timeline.hpp"
#include "overlap/plan/names.hpp"
#include "traces/replay/program.hpp"

namespace overlap::traces {

/// What a moment is spent on. Where several things go on at once, the first of them counts.
enum class Use : std::uint8_t { Kernels, PageableCopies, PinnedCopies, Allocations, Calls, Host };

inline constexpr Names<Use, 6> use_names{
    "use", {"kernels", "pageable_copies", "pinned_copies", "allocations", "calls", "host"}};
inline constexpr Names<Use, 6> use_words{
    "use",
    {"kernels", "pageable copies", "pinned copies", "allocations", "launches and syncs",
     "the host's own work"}};

using TimeByUse = std::array<Seconds, use_names.names.size()>;

struct Bar : plan::Interval {
  Use use = Use::Host;
  Index name = none;  // among the trace's texts
  Index site = none;
  Bytes bytes;
};

/// A thread, or one kind of work on a GPU. Its bars are in order, and may overlap.
struct Track {
  std::string name;
  std::vector<Bar> bars;
};

/// A timeline, for drawing.
struct Picture {
  std::vector<Track> tracks;
  Seconds length{};

  [[nodiscard]] TimeByUse time_by_use() const;
};

Picture picture_as_recorded(const Trace& trace, const Program& program);
Picture picture_as_simulated(const Trace& trace, const Program& program,
                             const model::Timeline& timeline);

}  // namespace overlap::traces
