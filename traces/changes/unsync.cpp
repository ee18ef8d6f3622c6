#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "traces/changes/changes.hpp"

namespace overlap::traces {
namespace {

/// The copies that the host must wait for: it reads what an asynchronous D2H copy brings, and may
/// fill again the pinned buffer of an H2D copy.
std::set<Index> copies_to_wait_for(const Editor& editor) {
  const Program& program = editor.program;
  std::set<Index> copies;
  std::map<std::uint64_t, Index> last_from;  // each address
  for (Index id = 0; id < program.activities.size(); ++id) {
    const Activity& copy = program.activities[id];
    if (!copy.crosses_bus() || (copy.call != none && editor.is_removed(copy.call))) continue;
    if (copy.kind == ActivityKind::D2H) {
      if (!program.blocks(id)) copies.insert(id);
    } else if (copy.host_address != 0 && program.outline.steps[id].memory == Memory::Pinned &&
               !program.blocks(id)) {
      const auto [last, is_new] = last_from.try_emplace(copy.host_address, id);
      if (!is_new) copies.insert(std::exchange(last->second, id));
    }
  }
  return copies;
}

}  // namespace

Effect unsync(Editor& editor) {
  const Program& program = editor.program;
  // The host touches managed memory without a copy.
  if (std::ranges::count(program.activities, ActivityKind::Migration, &Activity::kind) > 0)
    return {};
  std::map<std::size_t, std::set<Index>> pending;  // by stream
  for (const Index id : copies_to_wait_for(editor))
    pending[program.outline.steps[id].stream].insert(id);
  const auto settles_a_copy = [&](Index call) {
    bool settles = false;
    for (const plan::OperationId awaited : program.outline.calls[call].awaits) {
      std::set<Index>& copies = pending[program.outline.steps[awaited].stream];
      settles |= !copies.empty() && *copies.begin() <= awaited;
      copies.erase(copies.begin(), copies.upper_bound(awaited));
    }
    return settles;
  };

  // A thread's last wait, or one that another thread goes on from, hands its results over.
  std::set<Index> needed;
  std::vector<Index> last_wait(editor.threads.size(), none);
  for (Index call = 0; call < program.calls.size(); ++call) {
    const model::HostCall& timed = program.outline.calls[call];
    if (timed.follows) needed.insert(*timed.follows);
    if (!timed.awaits.empty()) last_wait[timed.thread] = call;
    const std::optional<Index> copy = editor.copy_of(call);
    if (copy && program.activities[*copy].kind == ActivityKind::D2H)
      needed.insert(editor.sync_after(call).value_or(none));
  }
  needed.insert(last_wait.begin(), last_wait.end());

  Effect effect;
  for (Index call = 0; call < program.calls.size(); ++call) {
    const CallKind kind = program.calls[call].kind;
    // A sync on one event is seldom there by mistake.
    if (settles_a_copy(call) || needed.contains(call) || !is_sync(kind) ||
        kind == CallKind::EventSync)
      continue;
    ++effect.count;
    effect.add_site(program.calls[call]);
    editor.remove_sync(call);
  }
  return effect;
}

}  // namespace overlap::traces
