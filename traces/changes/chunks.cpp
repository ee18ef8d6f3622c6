// This prices `in_chunks` of traces/code. No trace shows which bytes a kernel's threads touch, so
// it is only ever suspected.

#include <algorithm>
#include <array>
#include <utility>

#include "traces/changes/changes.hpp"

namespace overlap::traces {
namespace {

using model::Overheads;

constexpr Bytes least_chunk = 4_MB;
constexpr std::size_t most_chunks = 16;
/// A step of more kernels or arrays than this is unlikely to work on a part of its data.
constexpr std::size_t most_in_stage = 8;

/// The large inputs, the kernels, and the large outputs.
using Stages = std::array<std::vector<Index>, 3>;

std::optional<Stages> stages_of(const Editor& editor, const Iteration& iteration) {
  const Program& program = editor.program;
  const std::vector<model::Step>& steps = program.outline.steps;
  Stages stages{iteration.inputs, iteration.body, iteration.outputs};
  const auto is_small = [&](Index id) { return steps[id].bytes < least_chunk; };
  std::erase_if(stages.front(), is_small);
  std::erase_if(stages.back(), is_small);
  const auto is_plain = [&](Index id) {
    return steps[id].stream == steps[iteration.body.front()].stream &&
           steps[id].memory == Memory::Pinned && !program.activities[id].is_pitched;
  };
  const auto can_be_cut = [&](const std::vector<Index>& stage) {
    return stage.size() <= most_in_stage && std::ranges::all_of(stage, is_plain);
  };
  const auto is_copy = [&](Index id) { return program.activities[id].crosses_bus(); };
  if (stages.front().empty() || !std::ranges::all_of(stages, can_be_cut) ||
      std::ranges::any_of(iteration.body, is_copy))
    return std::nullopt;
  return stages;
}

}  // namespace

// The recorded steps stay where they were, with no time, so that what comes before and after keeps
// its order. The last one's call enqueues all the chunks, and waits for them.
void cut_into_chunks(Editor& editor, const Iteration& iteration) {
  Program& program = editor.program;
  model::Outline& outline = program.outline;
  if (!editor.allows(Grade::Suspected) || program.framework != Framework::Cuda) return;
  const std::optional<Stages> stages = stages_of(editor, iteration);
  if (!stages) return;
  Bytes bytes;
  for (const std::vector<Index>& stage : *stages) {
    for (const Index id : stage) bytes += outline.steps[id].bytes;
  }
  const std::size_t chunks = std::min(most_chunks, static_cast<std::size_t>(bytes / least_chunk));
  if (chunks < 2) return;

  const Index last = (*stages)[stages->back().empty() ? 1 : 2].back();
  const Index call = program.activities[last].call;
  const std::array streams{editor.new_stream(), editor.new_stream(), editor.new_stream()};
  Seconds enqueued{};
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    Index before = last;
    for (std::size_t stage = 0; stage < stages->size(); ++stage) {
      for (const Index id : (*stages)[stage]) {
        const bool is_copy = program.activities[id].crosses_bus();
        model::Step part = outline.steps[id];
        part.stream = streams[stage];
        part.waits = {before};
        part.bytes = part.bytes / chunks;
        part.alone = is_copy ? editor.time_of(part)
                             : part.alone / chunks + editor.overhead(&Overheads::setup_launch);
        enqueued +=
            editor.call_time(is_copy ? &Overheads::enqueue_h2d : &Overheads::enqueue_launch);
        before = editor.add_step(id, std::move(part), {call, enqueued});
      }
      enqueued += editor.call_time(&Overheads::enqueue_event);
    }
    if (chunk + 1 == chunks) outline.calls[call].awaits.push_back(before);
  }
  for (const std::vector<Index>& stage : *stages) {
    for (const Index id : stage) {
      if (program.activities[id].crosses_bus())
        editor.note(Edit::Chunks, program.activities[id].call);
      editor.take_no_time(id);
    }
  }
  editor.note(Condition::KernelsTakeChunks, Grade::Suspected);
  editor.fix.chunks = std::max(editor.fix.chunks, chunks);
  ++editor.fix.counts[Change::Overlap];
}

}  // namespace overlap::traces
