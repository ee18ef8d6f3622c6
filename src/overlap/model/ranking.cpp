#include "overlap/model/ranking.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "overlap/model/classic.hpp"
#include "overlap/model/pacing.hpp"
#include "overlap/model/timeline.hpp"

namespace overlap {
namespace {

Limit limit_of(const Timeline& timeline, Seconds kernel) {
  const Usage& usage = timeline.usage;
  const std::array busy{std::pair{kernel, Limit::Kernel}, std::pair{usage.host, Limit::Host},
                        std::pair{usage.inbound, Limit::Inbound},
                        std::pair{usage.outbound, Limit::Outbound},
                        std::pair{usage.network, Limit::Network}};
  const auto [time, limit] = std::ranges::max(busy);
  // A resource is the limit only if it is busy for most of the run.
  const Seconds most = 0.75 * timeline.total;
  if (time < most) return Limit::Sequence;
  const bool on_bus = limit == Limit::Inbound || limit == Limit::Outbound;
  return on_bus && usage.both_ways >= most ? Limit::BothWays : limit;
}

Rate pace_of(const Plan& plan) {
  for (const Operation& operation : plan.operations) {
    if (const auto* launch = std::get_if<Launch>(&operation.action)) return launch->pace;
  }
  return {};
}

}  // namespace

std::vector<Prediction> rank(const Profile& profile, const Workload& workload, Seconds kernel,
                             const Question& question) {
  Seconds registering{};
  for (const Buffer& buffer : workload.buffers()) {
    if (buffer.memory == Memory::Registered) registering += buffer.size() / profile.registering;
  }
  PlanOptions options;
  if (question.paced) {
    options.pacing = choose_pacing(profile.paced_stores, Volume::of(workload.buffers()));
  }
  std::vector<Prediction> predictions;
  for (const auto& [strategy, plan] :
       make_plans(workload, question.strategies, question.chunk_counts, options)) {
    const Outline steps =
        outline(workload, plan, share_out(workload, plan, kernel), question.submission);
    const Timeline timeline =
        question.network ? simulate_behind(*question.network, profile, workload, plan, steps)
                         : simulate(profile, steps);
    const Seconds time =
        registering +
        (question.model == Model::Classic ? classic_time(profile, steps, kernel) : timeline.total);
    predictions.push_back(
        {strategy, plan.chunks, time, time * profile.margins.low, time * profile.margins.high,
         registering > time / 2 ? Limit::Registering : limit_of(timeline, kernel), pace_of(plan)});
  }
  std::ranges::stable_sort(predictions, {}, &Prediction::time);
  return predictions;
}

std::vector<Prediction> best_of_each(std::span<const Prediction> ranked) {
  std::vector<Prediction> best;
  std::set<Strategy> seen;
  for (const Prediction& prediction : ranked) {
    if (seen.insert(prediction.strategy).second) best.push_back(prediction);
  }
  return best;
}

}  // namespace overlap
