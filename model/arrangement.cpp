#include "model/arrangement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "model/timeline.hpp"

namespace overlap::model {
namespace {

/// Up to this many jobs, every order is tried.
constexpr std::size_t few_jobs = 4;

class Search {
 public:
  Search(const Gpus& gpus, const Workload& workload, const TaskTimes& times, Strategy strategy,
         strategies::PlanOptions options)
      : gpus_(gpus),
        workload_(workload),
        times_(times),
        strategy_(strategy),
        best_(std::move(options)) {}

  /// Moves work from the GPUs that finish late, and tries each GPU alone as well: a second one does
  /// not pay for a small job.
  void choose_shares() {
    constexpr int rounds = 4;
    const std::size_t count = gpus_.profiles.size();
    strategies::PlanOptions tried = best_;
    tried.chunks = 16;
    tried.shares.assign(count, 1 / static_cast<double>(count));
    for (int round = 0; round < rounds; ++round) {
      const std::vector<Seconds> ends = consider(tried);
      for (std::size_t i = 0; i < count; ++i) {
        tried.shares[i] = ends[i] > Seconds{} ? tried.shares[i] / ends[i].count() : 0;
      }
      const double sum = std::reduce(tried.shares.begin(), tried.shares.end());
      for (double& share : tried.shares) share /= sum;
    }
    tried.chunks = (tried.chunks + count - 1) / count;
    for (std::size_t alone = 0; alone < count; ++alone) {
      std::ranges::fill(tried.shares, 0);
      tried.shares[alone] = 1;
      consider(tried);
    }
  }

  void choose_order() {
    strategies::PlanOptions tried = best_;
    tried.chunks = 8;
    tried.order.resize(workload_.tasks());
    std::iota(tried.order.begin(), tried.order.end(), 0);
    least_ = Seconds::max();
    fits_ = false;
    do {
      consider(tried);
    } while (tried.order.size() <= few_jobs && std::ranges::next_permutation(tried.order).found);

    // Past that, each job in turn is moved to its best place, until none gains by moving.
    for (Seconds before = Seconds::max();
         tried.order.size() > few_jobs && least_ < 0.999 * before;) {
      before = least_;
      for (std::size_t job = 0; job < tried.order.size(); ++job) {
        std::vector<std::size_t> others = best_.order;
        std::erase(others, job);
        for (std::size_t place = 0; place <= others.size(); ++place) {
          tried.order = others;
          tried.order.insert(tried.order.begin() + static_cast<std::ptrdiff_t>(place), job);
          consider(tried);
        }
      }
    }
  }

  [[nodiscard]] const strategies::PlanOptions& best() const { return best_; }

 private:
  /// Keeps the options if they are the best so far. Returns when each device finishes with them.
  std::vector<Seconds> consider(const strategies::PlanOptions& options) {
    const plan::Plan plan = strategies::make_plan(strategy_, workload_, options);
    const Outline steps = outline(workload_, plan, share_out(workload_, plan, times_),
                                  plan::Submission::Streams, gpus_.identities);
    const Timeline timeline = simulate(gpus_.profiles, steps);
    // Among orders that end together, the one whose jobs wait least.
    const std::vector<Seconds> finishes = steps.finishes(timeline.steps);
    const Seconds cost =
        timeline.total + 0.01 * std::reduce(finishes.begin(), finishes.end()) / finishes.size();
    const bool fits = !options.budget || plan.device_memory() <= options.budget;
    if (std::pair{!fits, cost} < std::pair{!fits_, least_}) {
      least_ = cost;
      fits_ = fits;
      best_ = options;
    }

    std::vector<Seconds> ends(plan.devices);
    for (plan::OperationId id = 0; id < plan.operations.size(); ++id) {
      Seconds& end = ends[plan.operations[id].device];
      end = std::max(end, timeline.steps[id].end);
    }
    return ends;
  }

  const Gpus& gpus_;
  const Workload& workload_;
  const TaskTimes& times_;
  Strategy strategy_;
  strategies::PlanOptions best_;
  Seconds least_ = Seconds::max();
  bool fits_ = false;
};

}  // namespace

std::vector<Profile> Gpus::distinct() const {
  std::vector<Profile> each;
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    if (identities.empty() ||
        std::ranges::count(std::span{identities}.first(i), identities[i]) == 0) {
      each.push_back(profiles[i]);
    }
  }
  return each;
}

std::vector<double> checked_shares(std::vector<double> shares, std::size_t gpus) {
  if (gpus > strategies::max_devices) {
    throw InputError("work can be split over at most " + std::to_string(strategies::max_devices) +
                     " GPUs");
  }
  if (shares.empty()) return strategies::PlanOptions{}.shares;
  const double sum = std::reduce(shares.begin(), shares.end());
  if (shares.size() != gpus || !std::isnormal(sum) || std::ranges::min(shares) < 0) {
    throw InputError("give one share for each GPU: none below zero, and not all zero");
  }
  for (double& share : shares) share /= sum;
  return shares;
}

strategies::PlanOptions arrange(const Gpus& gpus, const Workload& workload, const TaskTimes& times,
                                Strategy strategy, strategies::PlanOptions options, bool reorders) {
  Search search{gpus, workload, times, strategy, options};
  if (options.shares.size() != gpus.profiles.size()) search.choose_shares();
  if (reorders) search.choose_order();
  options.shares = search.best().shares;
  options.order = search.best().order;
  return options;
}

}  // namespace overlap::model
