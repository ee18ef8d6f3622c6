#include "library/contenders.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "library/pinned_copies.hpp"
#include "plan/checker.hpp"
#include "runtime/device.hpp"

namespace overlap::library {
namespace {

bool is_plan_of(const model::Prediction& prediction, const Choice* choice) {
  return choice != nullptr && prediction.strategy == choice->strategy &&
         prediction.chunks == choice->chunks;
}

}  // namespace

bool allows_trials(const Request& request) {
  const RunOptions& options = request.options;
  const Problem& problem = request.located;
  if (options.strategy || options.chunks || options.in_flight || options.devices.size() > 1 ||
      request.at_once > 1 || problem.tasks() > 1 || problem.must_run_once() ||
      problem.has_stream_state()) {
    return false;
  }
  const plan::Plan whole = strategies::make_plan(Strategy::Explicit, problem);
  if (whole.scratch) return false;
  if (options.budget) return whole.device_memory() <= *options.budget;
  // Asking what is free takes longer than a small job.
  return whole.device_memory() <= 16_MiB ||
         whole.device_memory() <= runtime::usable_memory(options.devices);
}

std::vector<Chosen> plans_by_size(const Request& request) {
  // The first chunk's H2D and the last one's D2H overlap nothing, and each chunk costs calls. Their
  // sum is least at the square root of the volume, counted in what the bus carries during those
  // calls.
  const Volume volume = Volume::of(request.located.buffers());
  const std::size_t likeliest = std::bit_floor(
      static_cast<std::size_t>(std::clamp(std::sqrt((volume.in + volume.out) / 1_MiB), 1.0, 32.0)));
  std::vector<std::pair<Strategy, std::size_t>> kinds;
  if (likeliest > 1) kinds.emplace_back(Strategy::Streams, likeliest);
  kinds.emplace_back(Strategy::Explicit, 1);
  if (volume.in + volume.out > 1_MiB) kinds.emplace_back(Strategy::Streams, 2 * likeliest);
  if (likeliest > 2) kinds.emplace_back(Strategy::Streams, likeliest / 2);
  if (volume.in + volume.out <= small_job &&
      std::ranges::any_of(request.located.buffers(), &Buffer::can_be_mapped))
    kinds.emplace_back(Strategy::Implicit, 1);

  std::vector<Chosen> plans;
  for (const auto& [strategy, chunks] : kinds) {
    plan::Plan plan = strategies::make_plan(strategy, request.located, {.chunks = chunks});
    plan::require_safe(request.located, plan);
    Choice choice{strategy, plan.chunks, plan.device_memory()};
    choice.shares = {1.0};
    plans.push_back({std::move(plan), std::move(choice)});
  }
  return plans;
}

std::vector<model::Prediction> contenders(std::span<const model::Prediction> ranked,
                                          const Choice* leader) {
  std::vector<model::Prediction> kept;
  std::set<Strategy> seen;
  for (std::size_t place = 0; place < ranked.size(); ++place) {
    const model::Prediction& each = ranked[place];
    const bool is_best_of_its_kind = seen.insert(each.strategy).second;
    if (is_plan_of(each, leader)) {
      kept.insert(kept.begin(), each);
    } else if (place < 2 || is_best_of_its_kind) {
      kept.push_back(each);
    }
  }
  return kept;
}

}  // namespace overlap::library
