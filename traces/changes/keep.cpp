#include <map>
#include <tuple>
#include <utility>

#include "traces/changes/changes.hpp"

namespace overlap::traces {

Repeats find_repeats(const Trace& trace, const Window& window, bool is_proven) {
  using Place =
      std::tuple<std::int64_t, Index, std::uint64_t, Bytes>;  // a process, a GPU, and a key
  std::map<Place, bool> on_device;     // and whether it has been counted as kept there
  std::map<Place, Index> last_landed;  // by address
  std::vector<Bytes> kept(trace.gpus.size());
  Repeats repeats{std::vector<bool>(trace.activities.size())};

  for (Index index = 0; index < trace.activities.size(); ++index) {
    const Activity& copy = trace.activities[index];
    if (!copy.crosses_bus() || !copy.bytes || copy.call == none ||
        !is_enqueued_in(window, trace, copy))
      continue;
    const Index gpu = trace.streams[copy.stream].gpu;
    const Place address{trace.process_of(copy), gpu, copy.host_address, copy.bytes};
    const Place key =
        is_proven ? Place{trace.process_of(copy), gpu, copy.contents, copy.bytes} : address;
    const bool has_key = !is_proven || copy.contents != none;
    if (copy.kind == ActivityKind::D2H) {
      last_landed[address] = index;
      if (has_key) on_device.try_emplace(key);
      continue;
    }

    if (const auto landed = last_landed.extract(address)) {
      const Activity& back = trace.activities[landed.mapped()];
      // If it was enqueued before that had landed, the host cannot have changed it.
      const bool is_in_order = copy.host_address != 0 && trace.calls[copy.call].end < back.end;
      if (is_in_order || !is_proven || (has_key && back.contents == copy.contents)) {
        repeats.marked[landed.mapped()] = true;
        repeats.marked[index] = true;
        repeats.has_round_trips = true;
        continue;
      }
    }
    if (!has_key) continue;
    const auto [known, is_new] = on_device.try_emplace(key);
    if (is_new) continue;
    // The program needs some of the memory for itself.
    const Bytes room = trace.gpus[gpu].memory ? trace.gpus[gpu].memory / 2 : 8_GB;
    if (!known->second && kept[gpu] + copy.bytes > room) continue;
    if (!std::exchange(known->second, true)) kept[gpu] += copy.bytes;
    repeats.marked[index] = true;
  }
  return repeats;
}

Effect keep(Editor& editor, const std::vector<bool>& marked) {
  Effect effect;
  for (Index call = 0; call < editor.program.calls.size(); ++call) {
    const std::optional<Index> copy = editor.copy_of(call);
    if (!copy || !marked[editor.program.sources[*copy]]) continue;
    editor.remove_copy(call);
    ++effect.count;
    effect.add_site(editor.program.calls[call]);
  }
  return effect;
}

}  // namespace overlap::traces
