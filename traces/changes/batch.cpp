#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "traces/changes/changes.hpp"

namespace overlap::traces {
namespace {

/// Past this, a copy's fixed cost is a small part of its time.
constexpr Bytes largest_small_copy = 256_KiB;
/// For copies that are gathered from the iterations of a loop.
constexpr std::size_t fewest_iterations = 8;
/// One core's memcpy of small pieces.
constexpr Rate packing = 8_GBps;

/// Steps of copies, in order.
using Batch = std::vector<Index>;

void merge(Editor& editor, const Batch& copies, Index kept, Effect& effect) {
  Program& program = editor.program;
  Bytes bytes;
  bool is_packed = true;
  for (const Index id : copies) {
    const Activity& copy = program.activities[id];
    const std::uint64_t first = program.activities[copies.front()].host_address;
    is_packed &= first != 0 && copy.host_address == first + bytes.count();
    bytes += copy.bytes;
    effect.add_site(program.calls[copy.call]);
    if (id != kept) editor.remove_copy(copy.call);
  }
  effect.count += copies.size();
  program.outline.steps[kept].bytes = bytes;
  editor.retime_copy(kept);
  if (!is_packed) program.outline.calls[program.activities[kept].call].work += bytes / packing;
}

/// Runs of small copies one way, with no other work between them.
std::vector<Batch> runs_of(const Editor& editor, const std::vector<Index>& calls) {
  const Program& program = editor.program;
  std::vector<Batch> runs{{}};
  for (const Index call : calls) {
    if (program.steps_of[call].empty() || editor.is_removed(call)) continue;
    const std::optional<Index> copy = editor.copy_of(call);
    const bool is_small = copy && program.activities[*copy].bytes <= largest_small_copy;
    const auto kind = [&](Index id) {
      return std::pair{program.activities[id].kind, program.activities[id].stream};
    };
    if (!runs.back().empty() && (!is_small || kind(*copy) != kind(runs.back().back())))
      runs.emplace_back();
    if (is_small) runs.back().push_back(*copy);
  }
  return runs;
}

/// A host buffer that is used again carries something that the host makes or needs each time.
bool uses_each_buffer_once(const Program& program, const Batch& copies) {
  std::set<std::uint64_t> addresses;
  return std::ranges::all_of(copies, [&](Index id) {
    const std::uint64_t address = program.activities[id].host_address;
    return address == 0 || addresses.insert(address).second;
  });
}

}  // namespace

Effect batch(Editor& editor) {
  const Program& program = editor.program;
  Effect effect;
  for (const std::vector<Index>& calls : editor.threads) {
    std::map<std::tuple<ActivityKind, Index, Index, Bytes>, Batch> in_loops;
    for (const Batch& run : runs_of(editor, calls)) {
      if (run.size() > 1) merge(editor, run, run.back(), effect);
      if (run.size() != 1) continue;
      const Activity& copy = program.activities[run.front()];
      in_loops[{copy.kind, copy.stream, program.calls[copy.call].site, copy.bytes}].push_back(
          run.front());
    }
    // Inputs all go before the loop, and results all come back after it.
    for (const auto& [key, copies] : in_loops) {
      if (copies.size() < fewest_iterations || !uses_each_buffer_once(program, copies)) continue;
      merge(editor, copies,
            std::get<ActivityKind>(key) == ActivityKind::H2D ? copies.front() : copies.back(),
            effect);
    }
  }
  return effect;
}

}  // namespace overlap::traces
