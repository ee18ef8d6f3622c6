#include "model/ranking.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "model/classic.hpp"
#include "model/pacing.hpp"
#include "model/timeline.hpp"

namespace overlap::model {
namespace {

Limit limit_of(const Timeline& timeline, Seconds kernel) {
  const Usage& usage = timeline.usage;
  const std::array busy{std::pair{kernel, Limit::Kernel}, std::pair{usage.host, Limit::Host},
                        std::pair{usage.h2d, Limit::H2D}, std::pair{usage.d2h, Limit::D2H},
                        std::pair{usage.network, Limit::Network}};
  const auto [time, limit] = std::ranges::max(busy);
  // A resource is the limit only if it is busy for most of the run.
  const Seconds most = 0.75 * timeline.total;
  if (time < most) return Limit::Sequence;
  const bool on_bus = limit == Limit::H2D || limit == Limit::D2H;
  return on_bus && usage.both_ways >= most ? Limit::BothWays : limit;
}

Rate pace_of(const plan::Plan& plan) {
  for (const plan::Operation& operation : plan.operations) {
    if (const auto* launch = std::get_if<Launch>(&operation.action)) return launch->pace;
  }
  return {};
}

}  // namespace

std::vector<Prediction> rank(const Gpus& gpus, const Workload& workload, const TaskTimes& times,
                             const Question& question,
                             std::vector<strategies::Rejected>* rejected) {
  const Profile& profile = gpus.profiles.front();
  Seconds registering{};
  for (const Buffer& buffer : workload.buffers()) {
    if (buffer.memory == Memory::Registered) registering += buffer.size() / profile.registering;
  }
  strategies::PlanOptions common{.budget = question.budget,
                                 .shares = checked_shares(question.shares, gpus.profiles.size()),
                                 .slots = question.slots};
  if (question.paced) common.pacing = choose_pacing(profile, workload);
  const Seconds kernel = times.total() / gpus.profiles.size();

  std::vector<Prediction> predictions;
  for (const Strategy strategy : question.strategies) {
    const strategies::PlanOptions arranged =
        arrange(gpus, workload, times, strategy, common, question.reorders);
    const auto predict = [&](const strategies::Candidate& candidate) {
      const plan::Plan& plan = candidate.plan;
      const Outline steps = outline(workload, plan, share_out(workload, plan, times),
                                    question.submission, gpus.identities);
      const Timeline timeline = question.network ? simulate_behind(*question.network, gpus.profiles,
                                                                   workload, plan, steps)
                                                 : simulate(gpus.profiles, steps);
      const Seconds time = registering + (question.model == Model::Classic
                                              ? classic_time(profile, steps, times.total())
                                              : timeline.total);
      predictions.push_back(
          {strategy, plan.chunks, time, time * profile.margins.low, time * profile.margins.high,
           registering > time / 2 ? Limit::Registering : limit_of(timeline, kernel), pace_of(plan),
           steps.traffic(), steps.finishes(timeline.steps), candidate.options,
           std::ranges::any_of(steps.steps,
                               [](const Step& step) { return static_cast<bool>(step.loads); })});
    };
    strategies::for_each_plan(workload, {&strategy, 1}, question.chunk_counts, arranged, rejected,
                              predict);
  }
  std::ranges::stable_sort(predictions, {}, &Prediction::time);
  return predictions;
}

std::vector<Seconds> times_apart(const Gpus& gpus, const plan::Composite& composite,
                                 std::span<const Buffer> located, const TaskTimes& times,
                                 Question question) {
  question.strategies = strategies::all_strategies();
  question.reorders = false;
  question.budget = {};
  std::map<const Workload*, Seconds> best;
  std::vector<Seconds> apart;
  for (std::size_t task = 0; task < composite.tasks(); ++task) {
    TaskTimes own = times;
    own.each = {times.each[task]};
    const Workload* work = composite.task(task).work.get();
    if (composite.runs_on_host(task) || work->split(1).empty()) {
      apart.push_back(own.total());
      continue;
    }
    const auto [entry, is_new] = best.try_emplace(work);
    if (is_new)
      entry->second = rank(gpus, composite.alone(task, located), own, question).at(0).time;
    apart.push_back(entry->second);
  }
  return apart;
}

std::vector<Prediction> best_of_each(std::span<const Prediction> ranked) {
  std::vector<Prediction> best;
  std::set<Strategy> seen;
  for (const Prediction& prediction : ranked) {
    if (seen.insert(prediction.strategy).second) best.push_back(prediction);
  }
  return best;
}

}  // namespace overlap::model
