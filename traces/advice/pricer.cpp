#include "traces/advice/pricer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/interval.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::traces {
namespace {

/// A trace of up to twice this is one part.
constexpr std::size_t events_in_part = 50'000;
constexpr std::size_t most_samples = 4;

model::Timeline replay(const model::Profile& profile, const model::Outline& outline) {
  try {
    return model::simulate(profile, outline);
  } catch (const InputError&) {
    throw InputError(
        "its times contradict each other, so that some work would have to wait for itself");
  }
}

/// Systematic sampling, with chances in proportion to size. It gives each part that it takes the
/// count of parts that it stands for.
std::map<std::size_t, double> draw_parts(const std::vector<double>& sizes) {
  std::map<std::size_t, double> weights;
  const double stride = std::reduce(sizes.begin(), sizes.end()) / most_samples;
  double reached = stride / 2;
  for (std::size_t part = 0; part < sizes.size(); ++part) {
    const double hits = std::floor((reached + sizes[part]) / stride) - std::floor(reached / stride);
    reached += sizes[part];
    if (sizes.size() <= most_samples) {
      weights[part] = 1;
    } else if (hits > 0) {
      weights[part] = hits * stride / sizes[part];
    }
  }
  return weights;
}

/// Kernels keep their times.
model::Outline scaled(const Program& program, double host_and_bus, double retimed) {
  model::Outline outline = program.outline;
  for (model::HostCall& call : outline.calls) {
    call.work *= host_and_bus;
    call.time *= host_and_bus;
  }
  for (model::Enqueue& enqueue : outline.enqueues) enqueue.latency *= host_and_bus;
  for (model::Step& step : outline.steps) {
    if (step.kind != model::StepKind::Launch) step.alone *= host_and_bus;
  }
  for (const Index id : program.retimed)
    outline.steps[id].alone = program.outline.steps[id].alone * retimed;
  return outline;
}

}  // namespace

void move_to_bus(Program& program, const model::Profile& profile) {
  Editor editor{program, profile};
  for (Index call = 0; call < program.calls.size(); ++call) {
    const std::optional<Index> copy = editor.copy_of(call);
    // A small pageable copy that returns at once is all the host's time.
    if (copy && (!program.activities[*copy].is_pageable || program.blocks(*copy)))
      editor.retime_copy(*copy);
  }
}

Pricer::Pricer(const Trace& trace, const Window& window, model::Profile profile, bool moves,
               bool counts_once)
    : trace_(trace),
      window_(window),
      profile_(std::move(profile)),
      moves_(moves),
      counts_once_(counts_once),
      excerpts_(trace) {
  // What GPUs cost each other is in the recorded times already.
  profile_.shared_link = {};
  const std::vector<Window> parts = cut(trace, window, events_in_part);
  std::vector<Seconds> times;
  std::vector<double> avoidable;
  for (const Window& each : parts) {
    const Program program = part(each);
    const model::Timeline timeline = replay(profile_, program.outline);
    const TimeByUse spent = picture_as_simulated(trace, program, timeline).time_by_use();
    std::ranges::transform(spent_, spent, spent_.begin(), std::plus{});
    replayed_ += times.emplace_back(timeline.total);
    const auto time_on = [&](Use use) { return spent[static_cast<std::size_t>(use)]; };
    // No part is left without a chance.
    avoidable.push_back(
        (timeline.total - 0.95 * (time_on(Use::Kernels) + time_on(Use::Host))).count() + 1e-9);
  }
  const std::map<std::size_t, double> weights = draw_parts(avoidable);
  is_sampled_ = weights.size() < parts.size();
  std::vector<std::size_t> drawn;
  drawn.reserve(weights.size());
  for (const auto& entry : weights) drawn.push_back(entry.first);
  std::ranges::stable_sort(drawn, std::greater{},
                           [&](std::size_t index) { return avoidable[index]; });
  for (const std::size_t index : drawn)
    samples_.push_back({part(parts[index]), times[index], weights.at(index)});
}

Program Pricer::part(const Window& window) const {
  Program program = program_of(excerpts_, window, profile_);
  if (moves_) move_to_bus(program, profile_);
  return program;
}

Program Pricer::changed(const Sample& sample, const Trial& trial, Outcome& outcome) {
  const Changes& changes = trial.changes;
  if (changes.has(Change::Keep)) {
    if (!repeats_.contains(trial.is_proven))
      repeats_[trial.is_proven] = find_repeats(trace_, window_, trial.is_proven);
    outcome.repeats = &repeats_[trial.is_proven];
  }
  if (changes.has(Change::Pin)) {
    const bool serves_others = !changes.is_within({Change::Pin, Change::Keep, Change::Reuse});
    const auto [entry, is_new] = pinnings_.try_emplace({serves_others, outcome.repeats != nullptr});
    if (is_new) {
      entry->second =
          find_pinning(trace_, window_, profile_, {counts_once_, serves_others},
                       outcome.repeats != nullptr ? outcome.repeats->marked : std::vector<bool>{});
    }
    outcome.pinning = &entry->second;
  }

  Program program = sample.program;
  Editor editor{program, profile_};
  const auto make = [&](Change change, const auto& edit) {
    if (!changes.has(change)) return;
    const Effect found = edit(editor);
    Effect& all = outcome.effects[change];
    all.count += std::llround(static_cast<double>(found.count) * sample.weight);
    all.chunked += std::llround(static_cast<double>(found.chunked) * sample.weight);
    for (const auto& [site, time] : found.sites) all.sites[site] += time * sample.weight;
  };
  make(Change::Keep, [&](Editor& edited) { return keep(edited, outcome.repeats->marked); });
  make(Change::Batch, batch);
  make(Change::Pin, [&](Editor& edited) { return pin(edited, outcome.pinning->marked); });
  make(Change::Reuse, reuse);
  make(Change::Overlap, overlap);
  make(Change::Unsync, unsync);
  return program;
}

Seconds Pricer::time_added(const Sample& sample, const model::Outline& outline) const {
  return (replay(profile_, outline).total - sample.time) * sample.weight;
}

std::optional<Outcome> Pricer::price(const Trial& trial) {
  Outcome outcome{replayed_};
  std::vector<Program> programs;
  programs.reserve(samples_.size());
  for (const Sample& sample : samples_) programs.push_back(changed(sample, trial, outcome));
  if (std::ranges::any_of(outcome.effects, [](const auto& entry) { return entry.second.empty(); }))
    return std::nullopt;
  for (std::size_t i = 0; i < samples_.size(); ++i)
    outcome.time += time_added(samples_[i], programs[i].outline);
  outcome.time = std::max(Seconds{}, outcome.time);
  return outcome;
}

std::array<Seconds, 2> Pricer::price_at_ends(const Trial& trial) {
  // However little the profile knows of the bus, the trace's own times were measured on it.
  const model::Margins measured = std::ranges::min(
      profile_.margins, model::interval(model::Knowledge::Stored), {}, &model::Margins::high);
  Seconds low = replayed_;
  Seconds high = replayed_;
  for (const Sample& sample : samples_) {
    Outcome outcome;
    // The changes come first, since they find their places by the recorded times.
    const Program program = changed(sample, trial, outcome);
    low += time_added(sample, scaled(program, measured.low, profile_.margins.low));
    high += time_added(sample, scaled(program, measured.high, profile_.margins.high));
  }
  return {std::max(Seconds{}, low), std::max(Seconds{}, high)};
}

Picture Pricer::draw(Changes changes) {
  Outcome outcome;
  const Program program = changed(samples_.front(), {changes}, outcome);
  return picture_as_simulated(trace_, program, replay(profile_, program.outline));
}

}  // namespace overlap::traces
