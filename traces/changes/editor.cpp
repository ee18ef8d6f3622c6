#include "traces/changes/editor.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace overlap::traces {

using namespace std::chrono_literals;
using model::Overheads;

Editor::Editor(Program& edited, const model::Profile& profile)
    : program(edited),
      threads(edited.threads()),
      profile_(profile),
      bus_(profile, edited.outline.cache_footprint()),
      next_call_(edited.calls.size(), none),
      next_work_(edited.calls.size(), none),
      behind_(edited.activities.size(), none) {
  std::vector<Index> last;  // on each stream
  for (Index id = 0; id < behind_.size(); ++id) {
    const std::size_t stream = program.outline.steps[id].stream;
    last.resize(streams_ = std::max(streams_, stream + 1), none);
    if (const Index ahead = std::exchange(last[stream], id); ahead != none) behind_[ahead] = id;
  }
  for (const std::vector<Index>& calls : threads) {
    for (std::size_t i = calls.size() - 1; i-- > 0;) {
      const Index next = next_call_[calls[i]] = calls[i + 1];
      next_work_[calls[i]] = program.steps_of[next].empty() ? next_work_[next] : next;
    }
  }
}

std::optional<Index> Editor::copy_of(Index call) const {
  const std::vector<Index>& steps = program.steps_of[call];
  if (!is_copy(program.calls[call].kind) || steps.size() != 1) return std::nullopt;
  const Activity& copy = program.activities[steps.front()];
  return copy.crosses_bus() && copy.bytes ? std::optional{steps.front()} : std::nullopt;
}

std::optional<Index> Editor::sync_after(Index call) const {
  constexpr Seconds at_once = 20us;
  const Index next = next_call_[call];
  const bool is_part =
      next != none && program.calls[next].kind == CallKind::StreamSync &&
      program.outline.calls[next].work < at_once &&
      std::ranges::count(program.outline.calls[next].awaits, program.steps_of[call].back()) > 0;
  return is_part ? std::optional{next} : std::nullopt;
}

Seconds Editor::time_of(const model::Step& copy) const {
  const model::LinearFit& fit = profile_.paths[model::Bus::path_of(copy)].fit;
  return std::min(fit.gap, fit.latency) + bus_.copy_time(copy);
}

Seconds Editor::call_time(Seconds Overheads::* cost) const {
  return overhead(cost) + program.framework_time;
}

void Editor::retime_copy(Index id) {
  model::Step& step = program.outline.steps[id];
  const Activity& copy = program.activities[id];
  model::HostCall& call = program.outline.calls[copy.call];
  step.kind = copy.kind == ActivityKind::H2D ? model::StepKind::H2D : model::StepKind::D2H;
  if (step.memory == Memory::Pinned) warm_up_after(id);
  step.alone = time_of(step);
  program.retimed.push_back(id);
  const model::LinearFit& fit = profile_.paths[model::Bus::path_of(step)].fit;
  const Seconds enqueue = overhead(&Overheads::enqueue_h2d);
  // What is left of a tiny copy's whole time, once it has been enqueued and has run.
  const Seconds completion = std::max(Seconds{}, fit.latency - fit.gap - enqueue);
  program.outline.enqueues[id].latency = std::max(program.least_call_time, enqueue);
  program.outline.enqueues[id].gap =
      std::min(program.outline.enqueues[id].gap, overhead(&Overheads::engine_switch));

  const std::optional<Index> sync = sync_after(copy.call);
  const bool blocks =
      step.memory == Memory::Pageable || program.calls[copy.call].kind == CallKind::Copy;
  call.awaits.assign(blocks ? 1 : 0, id);
  call.time = std::max(program.least_call_time, blocks ? completion : enqueue);
  if (sync)
    program.outline.calls[*sync].time =
        std::max(program.least_call_time, blocks ? overhead(&Overheads::sync) : completion);
}

void Editor::make_async(Index id) {
  if (!program.blocks(id)) return;
  model::HostCall& call = program.outline.calls[program.activities[id].call];
  call.awaits.clear();
  call.time = std::max(program.least_call_time, overhead(&Overheads::enqueue_h2d));
}

void Editor::move_to_stream(Index id, std::size_t stream) {
  program.outline.steps[id].stream = stream;
  program.outline.steps[id].waits.clear();
  close_gap_after(id);
}

/// The step behind a copy that is gone need not wait for a change of engine.
void Editor::close_gap_after(Index id) {
  if (behind_[id] == none) return;
  Seconds& gap = program.outline.enqueues[behind_[id]].gap;
  gap = std::min(gap, overhead(&Overheads::setup_launch));
}

/// A large pageable copy passes through the core's cache, so the driver and the framework run at
/// about half their speed until they are back in it. Without that copy they do not.
void Editor::warm_up_after(Index id) {
  constexpr Bytes cache = 2_MiB;
  constexpr Seconds longest_framework_gap = 500us;
  const Activity& copy = program.activities[id];
  if (!copy.is_pageable || copy.bytes < cache) return;
  Seconds cold = program.is_python ? std::min<Seconds>(1ms, copy.end - copy.start) : 30us;
  const auto halve = [&](Seconds& time) {
    const Seconds part = std::clamp(time, Seconds{}, cold);
    cold -= part;
    time -= part / 2;
    return part / 2;
  };
  for (Index next = next_call_[copy.call]; next != none && cold > Seconds{};
       next = next_call_[next]) {
    model::HostCall& call = program.outline.calls[next];
    if (call.work > longest_framework_gap) return;  // the program's own work
    halve(call.work);
    if (is_copy(program.calls[next].kind)) return;
    if (program.calls[next].kind != CallKind::Launch) continue;
    const Seconds saved = halve(call.time);
    for (const Index step : program.steps_of[next]) {
      Seconds& latency = program.outline.enqueues[step].latency;
      latency = std::max(Seconds{}, latency - saved);
    }
  }
}

/// JAX copies a NumPy array into a pinned buffer of its own, which a host function later releases.
/// That memcpy is the longest of the gaps before the few calls that lead up to the H2D copy.
void Editor::remove_staging(Index id) {
  constexpr Index nearby = 8;
  const Activity& copy = program.activities[id];
  const Index first = copy.call - std::min(copy.call, nearby);
  const auto around = std::span{program.calls}.subspan(first, copy.call - first);
  if (!program.is_python || copy.is_pageable || copy.kind != ActivityKind::H2D ||
      std::ranges::count(around, CallKind::HostFunction, &Call::kind) == 0)
    return;
  const auto before = std::span{program.outline.calls}.subspan(first, around.size() + 1);
  Seconds& work = std::ranges::max_element(before, {}, &model::HostCall::work)->work;
  // The driver's own staging blocks stay in the cache, so this one can take twice as long.
  const Seconds longest = 2 * (copy.bytes / profile_.alone(model::Path::PageableH2D, copy.bytes));
  work = std::max(Seconds{}, work - longest);
}

void Editor::remove_call(Index index) {
  model::HostCall& call = program.outline.calls[index];
  call.awaits.clear();
  call.time = {};
  program.calls[index].kind = CallKind::Other;
  for (const Index id : program.steps_of[index]) {
    model::Step& step = program.outline.steps[id];
    step.kind = model::StepKind::Launch;
    step.bytes = {};
    step.alone = {};
    step.share = 0;
    program.outline.enqueues[id] = {index};
    close_gap_after(id);
  }
}

void Editor::remove_copy(Index call) {
  warm_up_after(program.steps_of[call].front());
  remove_staging(program.steps_of[call].front());
  if (const std::optional<Index> sync = sync_after(call)) {
    remove_call(*sync);
    program.outline.calls[*sync].work = {};
  }
  remove_call(call);
  Seconds& work = program.outline.calls[call].work;
  work = std::max(Seconds{}, work - program.framework_time);
}

void Editor::remove_sync(Index call) {
  if (next_work_[call] != none) {
    const Index next = program.steps_of[next_work_[call]].front();
    model::Step& step = program.outline.steps[next];
    for (const plan::OperationId id : program.outline.calls[call].awaits) {
      const bool is_kernel = program.outline.steps[id].share > 0;
      if (id < next && is_kernel && program.outline.steps[id].stream != step.stream)
        step.waits.push_back(id);
    }
  }
  remove_call(call);
}

}  // namespace overlap::traces
