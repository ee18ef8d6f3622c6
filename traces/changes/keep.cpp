#include "traces/changes/changes.hpp"

namespace overlap::traces {

void keep(Editor& editor, const Repeats& repeats) {
  const Program& program = editor.program;
  for (Index call = 0; call < program.calls.size(); ++call) {
    const std::optional<Index> copy = program.copy_of(call);
    if (!copy) continue;
    const auto [edit, grade] = repeats.copies[program.sources[*copy]];
    if (!editor.allows(grade)) continue;
    editor.note(edit, call);
    editor.note(edit == Edit::FetchOnce ? Condition::FetchesGoUnread : Condition::BytesRepeat,
                grade);
    editor.remove_copy(call);
    ++editor.fix.counts[Change::Keep];
  }
  for (const auto& [grade, bytes] : repeats.gpu_memory) {
    if (editor.allows(grade)) editor.fix.gpu_memory += bytes;
  }
}

}  // namespace overlap::traces
