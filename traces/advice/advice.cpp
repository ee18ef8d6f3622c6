#include "traces/advice/advice.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/quantity.hpp"
#include "traces/advice/bus.hpp"
#include "traces/advice/pricer.hpp"
#include "traces/advice/words.hpp"

namespace overlap::traces {
namespace {

/// The most that a change may leave of the time, to be advised.
constexpr double worthwhile = 0.98;
/// What a run differs by from the next, and a replay from both.
constexpr double run_to_run = 0.07;

void count_work(TraceAnswer& answer, const Trace& trace, const Window& window) {
  std::map<Index, KernelTotal> kernels;
  for (const Activity& activity : trace.activities) {
    if (!is_enqueued_in(window, trace, activity)) continue;
    if (activity.crosses_bus()) {
      CopyTotals& totals = activity.kind == ActivityKind::H2D ? answer.h2d : answer.d2h;
      ++totals.count;
      totals.bytes += activity.bytes;
      if (activity.is_pageable) totals.pageable += activity.bytes;
    } else if (activity.kind == ActivityKind::Kernel) {
      ++answer.kernels;
      ++kernels[activity.name].count;
      kernels[activity.name].time += activity.end - activity.start;
    }
  }
  for (int place = 0; place < 3 && !kernels.empty(); ++place) {
    auto longest = kernels.extract(
        std::ranges::max_element(kernels, {}, [](const auto& each) { return each.second.time; }));
    longest.mapped().name = trace.texts[longest.key()];
    answer.longest_kernels.push_back(std::move(longest.mapped()));
  }
}

class Adviser {
 public:
  Adviser(const Trace& trace, Pricer& pricer, model::Margins margins, TraceAnswer& answer)
      : trace_(trace), pricer_(pricer), margins_(margins), answer_(answer) {}

  void advise() {
    simulate_all();
    for (const Advice& each : answer_.simulated) {
      if (each.predicted <= worthwhile * best_part_of(each.changes))
        answer_.advice.push_back(in_full(each.changes));
    }
    std::ranges::stable_sort(answer_.advice, {}, &Advice::predicted);
    for (const Change change : change_names.values()) note_if_useless(change);

    const bool has_hashes = std::ranges::any_of(
        trace_.activities, [](const Activity& each) { return each.contents != none; });
    const Pricer::Trial unproven{.changes = {Change::Keep}, .is_proven = false};
    const std::optional<Outcome> kept = has_hashes ? std::nullopt : pricer_.price(unproven);
    if (kept && kept->time <= worthwhile * answer_.replayed)
      answer_.suspected = in_full(unproven, *kept);
  }

 private:
  [[nodiscard]] Seconds counted_once(const Outcome& outcome) const {
    return answer_.counts_once ? outcome.once() : Seconds{};
  }
  [[nodiscard]] Seconds total(const Outcome& outcome) const {
    return outcome.time + counted_once(outcome);
  }

  void simulate_all() {
    Changes possible;
    for (const Change change : change_names.values()) {
      // Pageable copies can overlap only once they are pinned.
      if (simulate({change}) || (change == Change::Overlap && simulate({Change::Pin, change})))
        possible |= Changes{change};
    }
    for (unsigned bits = 1; bits < 1U << possible.size(); ++bits) {
      const Changes changes(bits);
      if (changes.count() > 1 && changes.is_within(possible) && find(changes) == nullptr)
        simulate(changes);
    }
  }

  bool simulate(Changes changes) {
    const std::optional<Outcome> outcome = pricer_.price({changes});
    if (!outcome) return false;
    answer_.simulated.push_back({changes, total(*outcome), outcome->once()});
    outcomes_[changes.to_ulong()] = *outcome;
    return true;
  }

  [[nodiscard]] const Advice* find(Changes changes) const {
    const auto found = std::ranges::find(answer_.simulated, changes, &Advice::changes);
    return found == answer_.simulated.end() ? nullptr : &*found;
  }

  [[nodiscard]] Seconds best_part_of(Changes changes) const {
    Seconds best = answer_.replayed;
    for (const Advice& part : answer_.simulated) {
      if (part.changes != changes && part.changes.is_within(changes))
        best = std::min(best, part.predicted);
    }
    return best;
  }

  void note_if_useless(Change change) {
    if (answer_.advises(change)) return;
    const Advice* tried = find({change});
    if (tried == nullptr) tried = find({Change::Pin, change});
    if (tried != nullptr) answer_.no_gain.push_back(in_full(tried->changes));
  }

  Advice in_full(Changes changes) { return in_full({changes}, outcomes_.at(changes.to_ulong())); }

  /// The interval's ends are simulated too, so it is narrow where the bus and the host matter
  /// little.
  Advice in_full(const Pricer::Trial& trial, const Outcome& outcome) {
    Advice advice{trial.changes, total(outcome), outcome.once(), best_part_of(trial.changes)};
    put_in_words(advice, outcome, trace_, trial.is_proven);
    const auto [low, high] = pricer_.price_at_ends(trial);
    const Seconds once = counted_once(outcome);
    advice.low = std::min(advice.predicted, low + once * margins_.low) * (1 - run_to_run);
    advice.high = std::max(advice.predicted, high + once * margins_.high) * (1 + run_to_run);
    return advice;
  }

  const Trace& trace_;
  Pricer& pricer_;
  model::Margins margins_;
  TraceAnswer& answer_;
  std::map<std::uint64_t, Outcome> outcomes_;  // by the bits of their changes
};

void note_what_is_left_out(TraceAnswer& answer, const Trace& trace, const Window& window) {
  Seconds outside{};
  if (!trace.calls.empty())
    outside = std::max(Seconds{}, window.start - trace.calls.front().start) +
              std::max(Seconds{}, trace.calls.back().end - window.end);
  if (outside > 0.1 * answer.recorded) {
    answer.assumptions.push_back(
        fmt::format("the {} before the first kernel or copy and after the last is left out",
                    formats::format_time(outside)));
  }
  if (const std::vector<std::string> names = range_names(trace, 3); !names.empty()) {
    answer.assumptions.push_back(
        fmt::format("warming up is counted too. --range takes one part, such as '{:.60}'",
                    fmt::join(names, "' or '")));
  }
}

}  // namespace

TraceAnswer advise(const Trace& trace, const AdviceQuestion& question) {
  const Window window = window_of(trace, question.range);
  const analysis::DescribedBus bus = bus_for(trace, question);
  TraceAnswer answer{bus.origin, bus.assumptions, trace.is_python, !question.range,
                     window.end - window.start};
  if (question.on)
    answer.assumptions.emplace_back(
        "only the copies move to that bus; kernels and the host keep their recorded times");
  if (!trace.calibration)
    answer.assumptions.emplace_back(
        "the profiler's own cost is not known, so it stays in every time");
  if (!question.range) note_what_is_left_out(answer, trace, window);
  count_work(answer, trace, window);

  Pricer pricer{trace, window, bus.profile, question.on.has_value(), answer.counts_once};
  answer.replayed = pricer.replayed();
  answer.spent = pricer.spent();
  if (pricer.is_sampled())
    answer.assumptions.emplace_back(
        "the trace is long, so changes are priced and counted on a sample of it");
  Adviser{trace, pricer, bus.profile.margins, answer}.advise();

  answer.before = pricer.draw_recorded();
  answer.after = pricer.draw(answer.advice.empty() ? Changes{} : answer.advice.front().changes);
  answer.shows_part = answer.before.length < 0.999 * answer.recorded;
  return answer;
}

}  // namespace overlap::traces
