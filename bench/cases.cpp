#include "bench/cases.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include <fmt/format.h>

#include "formats/quantity.hpp"
#include "model/arrangement.hpp"
#include "plan/checker.hpp"

namespace overlap::harness {
namespace {

using Order = std::vector<std::size_t>;

/// All of them for up to four jobs. For more, the given one and a sample of the rest.
std::set<Order> orders_of(std::size_t jobs) {
  constexpr std::size_t most = 24;
  Order order(jobs);
  std::iota(order.begin(), order.end(), 0);
  std::set<Order> orders;
  do {
    orders.insert(order);
  } while (jobs <= 4 && std::ranges::next_permutation(order).found);
  for (std::mt19937_64 random{jobs}; jobs > 4 && orders.size() < most; orders.insert(order)) {
    std::ranges::shuffle(order, random);
  }
  return orders;
}

}  // namespace

std::vector<strategies::Candidate> plan_cases(const Workload& workload, const BenchItem& item,
                                              const BenchOptions& options,
                                              strategies::Pacing pacing,
                                              const model::TaskTimes& times) {
  // Every order multiplies the cases of a mix of jobs, so by default it has few others.
  std::vector<Strategy> strategies = options.strategies;
  std::vector<std::size_t> chunk_counts = options.chunk_counts;
  if (item.reorders && strategies == BenchOptions{}.strategies)
    strategies = {Strategy::Streams, Strategy::Mixed};
  if (item.reorders && chunk_counts == BenchOptions{}.chunk_counts) chunk_counts = {8};

  std::vector<strategies::Candidate> cases;
  for (const Strategy strategy : strategies) {
    strategies::PlanOptions common{
        .streams = options.streams, .pacing = pacing, .budget = options.budget};
    if (!options.shares.empty()) {
      common.shares = model::checked_shares(options.shares, options.gpus.size());
    } else if (options.gpus.size() > 1) {
      common = model::arrange({options.profiles, options.gpus}, workload, times, strategy, common,
                              false);
    }
    for (const Order& order : item.reorders ? orders_of(workload.tasks()) : std::set{Order{}}) {
      common.order = order;
      std::ranges::move(strategies::make_plans(workload, {&strategy, 1}, chunk_counts, common),
                        std::back_inserter(cases));
    }
  }
  for (const strategies::Candidate& each : cases) {
    if (const auto hazard = plan::find_hazard(workload, each.plan)) {
      throw InputError(
          fmt::format("the {} plan is unsafe: {}", strategy_names[each.strategy], *hazard));
    }
  }
  if (cases.empty() && options.budget) {
    throw OutOfMemory("no plan fits in the budget, " + formats::format_bytes(options.budget));
  }
  return cases;
}

}  // namespace overlap::harness
