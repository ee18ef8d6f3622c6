#include "model/arrangement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string>

#include "model/timeline.hpp"

namespace overlap::model {
namespace {

/// Up to this many jobs, every order is tried.
constexpr std::size_t few_jobs = 4;

/// A search tries fewer chunks if its trials would otherwise have more launches than this: in all
/// rounds for the shares, and in one pass over the jobs for their order.
constexpr std::size_t launches_for_shares = 65'536;
constexpr std::size_t launches_for_order = 32'768;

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
    constexpr std::size_t rounds = 4;
    const std::size_t count = gpus_.profiles.size();
    strategies::PlanOptions tried = best_;
    // With fewer than four chunks, shares could hardly differ.
    tried.chunks = affordable_chunks(16, 4, launches_for_shares / rounds);
    tried.shares.assign(count, 1 / static_cast<double>(count));
    for (std::size_t round = 0; round < rounds; ++round) {
      const std::vector<Seconds> ends = consider(tried);
      const auto [first, last] = std::ranges::minmax(ends);
      if (operations_ >= strategies::large_plan && first > 0.99 * last) break;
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
    const std::size_t jobs = workload_.tasks();
    constexpr std::size_t usual_chunks = 8;
    tried.chunks = affordable_chunks(usual_chunks, 1, launches_for_order / (jobs * jobs));
    // A search that is short of launches makes one pass, over only some of the places.
    const bool is_short = tried.chunks < usual_chunks;
    const std::size_t stride =
        is_short ? ceil_div(2 * jobs * jobs * launches(tried.chunks), launches_for_order) : 1;
    tried.order.resize(jobs);
    std::iota(tried.order.begin(), tried.order.end(), 0);
    least_ = Seconds::max();
    fits_ = false;
    do {
      consider(tried);
    } while (jobs <= few_jobs && std::ranges::next_permutation(tried.order).found);

    // Past that, each job in turn is moved to its best place, until none gains by moving.
    std::set<std::vector<std::size_t>> seen{tried.order};
    for (Seconds before = Seconds::max(); jobs > few_jobs && least_ < 0.999 * before;) {
      before = least_;
      for (std::size_t job = 0; job < jobs; ++job) {
        std::vector<std::size_t> others = best_.order;
        std::erase(others, job);
        for (std::size_t place = job % stride; place < jobs; place += stride) {
          tried.order = others;
          tried.order.insert(tried.order.begin() + static_cast<std::ptrdiff_t>(place), job);
          if (seen.insert(tried.order).second) consider(tried);
        }
      }
      if (is_short) break;
    }
  }

  [[nodiscard]] const strategies::PlanOptions& best() const { return best_; }

 private:
  [[nodiscard]] std::size_t launches(std::size_t chunks) const {
    return workload_.tasks() * gpus_.profiles.size() * chunks;
  }

  [[nodiscard]] std::size_t affordable_chunks(std::size_t wanted, std::size_t fewest,
                                              std::size_t most_launches) const {
    while (wanted > fewest && launches(wanted) > most_launches) wanted /= 2;
    return wanted;
  }

  /// Keeps the options if they are the best so far. Returns when each device finishes with them.
  std::vector<Seconds> consider(const strategies::PlanOptions& options) {
    const plan::Plan plan = strategies::make_plan(strategy_, workload_, options);
    operations_ = plan.operations.size();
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
  std::size_t operations_ = 0;  // of the last trial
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
