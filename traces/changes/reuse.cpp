#include <map>

#include "traces/changes/changes.hpp"

namespace overlap::traces {
namespace {

/// Fewer than this are no loop.
constexpr std::size_t fewest_pairs = 2;
/// Libraries call `cudaFree(0)` as they start, and their start is counted in it.
constexpr Seconds longest_free = std::chrono::milliseconds{50};

/// Each release, with a later allocation that could have taken its memory, from a site that
/// repeats.
std::vector<std::pair<Index, Index>> needless_pairs(const Program& program, CallKind allocation,
                                                    CallKind release) {
  std::vector<std::pair<Index, Index>> pairs;
  std::vector<Index> released;
  std::map<Index, std::size_t> sites;
  for (const Call& call : program.calls) sites[call.site] += call.kind == allocation ? 1 : 0;
  for (Index index = 0; index < program.calls.size(); ++index) {
    const Call& call = program.calls[index];
    const bool is_start =
        release == CallKind::Free && program.outline.calls[index].time > longest_free;
    if (call.kind == release && !is_start) released.push_back(index);
    if (call.kind != allocation || sites[call.site] < 2 || released.empty()) continue;
    pairs.emplace_back(released.back(), index);
    released.pop_back();
  }
  return pairs;
}

}  // namespace

Effect reuse(Editor& editor) {
  using enum CallKind;
  Effect effect;
  for (const auto& [allocation, release] :
       {std::pair{Malloc, Free}, {HostAlloc, FreeHost}, {HostRegister, HostUnregister}}) {
    const std::vector<std::pair<Index, Index>> pairs =
        needless_pairs(editor.program, allocation, release);
    if (pairs.size() < fewest_pairs) continue;
    effect.count += pairs.size();
    for (const auto& [released, allocated] : pairs) {
      for (const Index call : {released, allocated}) {
        effect.add_site(editor.program.calls[call]);
        editor.remove_call(call);
      }
    }
  }
  return effect;
}

}  // namespace overlap::traces
