#include <algorithm>
#include <map>
#include <utility>

#include "traces/changes/changes.hpp"
#include "traces/changes/iterations.hpp"

namespace overlap::traces {
namespace {

using model::Overheads;

/// Iterations in flight, each with buffers of its own: one in, one computing and one out.
constexpr std::size_t depth = 3;
/// The calls that each iteration gains: a sync, and in a framework those that change the stream.
constexpr double added_calls = 4;

constexpr Bytes least_chunk = 4_MB;
constexpr std::size_t most_chunks = 16;
/// A step of more kernels than this is unlikely to work on a part of its data.
constexpr std::size_t most_chunked_kernels = 8;

Index first_of(const Iteration& iteration) {
  return iteration.inputs.empty() ? iteration.body.front() : iteration.inputs.front();
}
Index last_of(const Iteration& iteration) {
  return iteration.outputs.empty() ? iteration.body.back() : iteration.outputs.back();
}

/// A pageable copy holds the host.
bool can_overlap(const Program& program, const Iteration& iteration) {
  const auto is_pinned = [&](Index id) {
    return program.outline.steps[id].memory == Memory::Pinned;
  };
  return !iteration.body.empty() && !(iteration.inputs.empty() && iteration.outputs.empty()) &&
         std::ranges::all_of(iteration.inputs, is_pinned) &&
         std::ranges::all_of(iteration.outputs, is_pinned);
}

/// Whether it sends what the last one fetched. Contents that differ show a buffer that was filled
/// anew.
bool needs_result(const Program& program, const Iteration& iteration, const Iteration& last) {
  std::map<std::uint64_t, Index> fetched;
  for (const Index id : last.outputs)
    fetched[program.activities[id].host_address] = program.activities[id].contents;
  return std::ranges::any_of(iteration.inputs, [&](Index id) {
    const Activity& input = program.activities[id];
    const auto found = fetched.find(input.host_address);
    return input.host_address != 0 && found != fetched.end() &&
           (found->second == none || found->second == input.contents);
  });
}

/// Takes away the waits, but for the syncs that follow a D2H copy in the midst of the work.
void stop_waiting(Editor& editor, const Iteration& iteration, Effect& effect) {
  Program& program = editor.program;
  bool needs_sync = false;
  for (const Index call : iteration.calls) {
    if (is_sync(program.calls[call].kind) && !std::exchange(needs_sync, false))
      editor.remove_sync(call);
    if (const std::optional<Index> copy = editor.copy_of(call)) {
      needs_sync = program.activities[*copy].kind == ActivityKind::D2H &&
                   (iteration.outputs.empty() || *copy < iteration.outputs.front());
    }
  }
  for (const auto* copies : {&iteration.inputs, &iteration.outputs}) {
    for (const Index id : *copies) {
      editor.make_async(id);
      effect.add_site(program.calls[program.activities[id].call]);
    }
  }
}

/// Adds a wait to the iteration's last call.
void await_at_end(Editor& editor, const Iteration& iteration, Index step) {
  const auto last =
      std::ranges::find_if(iteration.calls.rbegin(), iteration.calls.rend(), [&](Index call) {
        return !editor.program.steps_of[call].empty() ||
               !editor.program.outline.calls[call].awaits.empty();
      });
  editor.program.outline.calls[*last].awaits.push_back(step);
}

/// Puts copies on a stream of their own. They still wait for one step, if it is given.
void move_to_new_stream(Editor& editor, const std::vector<Index>& copies,
                        std::optional<Index> after) {
  const std::size_t stream = editor.new_stream();
  for (const Index id : copies) editor.move_to_stream(id, stream);
  if (after && !copies.empty()) editor.program.outline.steps[copies.front()].waits = {*after};
}

/// Whether most iterations began before the last one had ended, or have their inputs on another
/// stream with nothing to hold the host.
bool overlaps_already(const Program& program, std::span<const Iteration> loop) {
  std::size_t early = 0;
  for (std::size_t i = 1; i < loop.size(); ++i) {
    const Activity& first = program.activities[first_of(loop[i])];
    const Activity& last = program.activities[last_of(loop[i - 1])];
    const auto waits = [&](Index call) { return !program.outline.calls[call].awaits.empty(); };
    const bool was_free = first.stream != program.activities[loop[i].body.front()].stream &&
                          std::ranges::none_of(loop[i - 1].calls, waits);
    early += was_free || first.start < last.end ? 1 : 0;
  }
  return 2 * early >= loop.size();
}

void pipeline(Editor& editor, std::span<const Iteration> loop, Effect& effect) {
  if (overlaps_already(editor.program, loop)) return;
  model::Outline& outline = editor.program.outline;
  for (std::size_t i = 0; i < loop.size(); ++i) {
    const Iteration& iteration = loop[i];
    stop_waiting(editor, iteration, effect);
    move_to_new_stream(editor, iteration.inputs, std::nullopt);
    move_to_new_stream(editor, iteration.outputs, iteration.body.back());
    if (!iteration.inputs.empty())
      outline.steps[iteration.body.front()].waits.push_back(iteration.inputs.back());
    outline.calls[iteration.calls.front()].work +=
        editor.overhead(&Overheads::sync) + editor.program.framework_time * added_calls;
    // The next iteration needs the buffers of an earlier one. The last waits for all.
    if (i + 1 >= depth) await_at_end(editor, iteration, last_of(loop[i + 1 - depth]));
  }
  for (const Iteration& iteration : loop.last(std::min(depth - 1, loop.size())))
    await_at_end(editor, loop.back(), last_of(iteration));
  effect.count += loop.size();
}

/// The steps stay where they were, with no time, so that what comes before and after keeps its
/// order.
void chunk(Editor& editor, const Iteration& iteration, Effect& effect) {
  model::Outline& outline = editor.program.outline;
  Bytes bytes;
  for (const auto* copies : {&iteration.inputs, &iteration.outputs}) {
    for (const Index id : *copies) bytes += outline.steps[id].bytes;
  }
  const std::size_t chunks = std::min(most_chunks, static_cast<std::size_t>(bytes / least_chunk));
  const auto is_copy = [&](Index id) { return editor.program.activities[id].crosses_bus(); };
  const bool has_few_steps = std::max({iteration.inputs.size(), iteration.body.size(),
                                       iteration.outputs.size()}) <= most_chunked_kernels;
  if (chunks < 2 || !has_few_steps || std::ranges::any_of(iteration.body, is_copy)) return;

  stop_waiting(editor, iteration, effect);
  std::vector<plan::OperationId> before(chunks, first_of(iteration));  // each chunk's step so far
  for (const auto* stage : {&iteration.inputs, &iteration.body, &iteration.outputs}) {
    const std::size_t stream = editor.new_stream();
    for (plan::OperationId& last : before) {
      for (const Index id : *stage) {
        model::Step part = outline.steps[id];
        part.stream = stream;
        part.waits = {std::exchange(last, outline.steps.size())};
        part.bytes = part.bytes / chunks;
        part.alone = is_copy(id) ? editor.time_of(part)
                                 : part.alone / chunks + editor.overhead(&Overheads::setup_launch);
        if (is_copy(id)) editor.program.retimed.push_back(outline.steps.size());
        outline.steps.push_back(std::move(part));
        outline.enqueues.push_back({outline.enqueues[id].call, outline.enqueues[id].latency});
        outline.calls[outline.enqueues[id].call].time +=
            editor.call_time(is_copy(id) ? &Overheads::enqueue_h2d : &Overheads::enqueue_launch);
        editor.program.activities.push_back(editor.program.activities[id]);
      }
    }
    for (const Index id : *stage) {
      outline.steps[id].alone = {};
      outline.steps[id].bytes = {};
    }
  }
  outline.steps[last_of(iteration)].waits.push_back(before.back());
  await_at_end(editor, iteration, last_of(iteration));
  ++effect.chunked;
}

}  // namespace

Effect overlap(Editor& editor) {
  const Program& program = editor.program;
  Effect effect;
  for (const std::vector<Index>& calls : editor.threads) {
    const std::vector<Iteration> iterations = iterations_of(editor, calls);
    for (std::size_t first = 0, end = 1; first < iterations.size(); first = end++) {
      if (!can_overlap(program, iterations[first])) continue;
      while (end < iterations.size() && can_overlap(program, iterations[end]) &&
             !needs_result(program, iterations[end], iterations[end - 1]))
        ++end;
      if (end - first > 1) {
        pipeline(editor, std::span{iterations}.subspan(first, end - first), effect);
      } else {
        chunk(editor, iterations[first], effect);
      }
    }
  }
  return effect;
}

}  // namespace overlap::traces
