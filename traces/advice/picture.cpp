#include "traces/advice/picture.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>

namespace overlap::traces {
namespace {

Use use_of(const Program& program, Index step) {
  if (!program.activities[step].crosses_bus()) return Use::Kernels;
  return program.outline.steps[step].memory == Memory::Pageable ? Use::PageableCopies
                                                                : Use::PinnedCopies;
}

template <class CallTimes, class StepTimes>
Picture picture_of(const Trace& trace, const Program& program, const CallTimes& call_times,
                   const StepTimes& step_times) {
  std::map<std::size_t, std::vector<Bar>> threads;
  std::map<std::pair<std::size_t, int>, std::vector<Bar>> engines;
  Picture picture;
  const auto add = [&](std::vector<Bar>& bars, const Bar& bar) {
    picture.length = std::max(picture.length, bar.end);
    if (bar.end > bar.start) bars.push_back(bar);
  };
  for (Index index = 0; index < program.calls.size(); ++index) {
    const Call& call = program.calls[index];
    const std::vector<Index>& steps = program.steps_of[index];
    Use use = manages_memory(call.kind) ? Use::Allocations : Use::Calls;
    if (is_copy(call.kind) && !steps.empty() && program.activities[steps.front()].crosses_bus())
      use = use_of(program, steps.front());
    add(threads[program.outline.calls[index].thread],
        {call_times[index], use, call.thread == none ? none : call.name, call.site, call.bytes});
  }
  for (Index id = 0; id < program.activities.size(); ++id) {
    const Activity& activity = program.activities[id];
    const model::Step& step = program.outline.steps[id];
    const int row = activity.kind == ActivityKind::H2D   ? 0
                    : activity.kind == ActivityKind::D2H ? 2
                                                         : 1;
    add(engines[{step.gpu, row}],
        {step_times[id], use_of(program, id), activity.name, none, step.bytes});
  }

  std::erase_if(threads, [](const auto& thread) { return thread.second.empty(); });
  for (auto& [thread, bars] : threads)
    picture.tracks.push_back(
        {threads.size() == 1 ? "host" : fmt::format("thread {}", picture.tracks.size() + 1),
         std::move(bars)});
  for (auto& [engine, bars] : engines) {
    if (bars.empty()) continue;
    std::ranges::stable_sort(bars, {}, &Bar::start);
    const std::string gpu =
        trace.gpus.size() == 1 ? "" : fmt::format("GPU {} ", trace.gpus[engine.first].id);
    picture.tracks.push_back(
        {gpu + std::array{"H2D", "kernels", "D2H"}[engine.second], std::move(bars)});
  }
  return picture;
}

}  // namespace

TimeByUse Picture::time_by_use() const {
  std::vector<std::tuple<Seconds, Use, int>> edges;
  for (const Track& track : tracks) {
    for (const Bar& bar : track.bars) {
      edges.emplace_back(bar.start, bar.use, 1);
      edges.emplace_back(bar.end, bar.use, -1);
    }
  }
  edges.emplace_back(length, Use::Host, 0);
  std::ranges::stable_sort(edges, {}, [](const auto& edge) { return std::get<Seconds>(edge); });
  TimeByUse spent{};
  std::array<int, spent.size()> under_way{};
  under_way.back() = 1;
  Seconds now{};
  for (const auto& [time, use, change] : edges) {
    spent[std::ranges::find_if(under_way, [](int count) { return count > 0; }) -
          under_way.begin()] += time - now;
    now = time;
    under_way[static_cast<std::size_t>(use)] += change;
  }
  return spent;
}

Picture picture_as_recorded(const Trace& trace, const Program& program) {
  return picture_of(trace, program, program.calls, program.activities);
}

Picture picture_as_simulated(const Trace& trace, const Program& program,
                             const model::Timeline& timeline) {
  return picture_of(trace, program, timeline.calls, timeline.steps);
}

}  // namespace overlap::traces
