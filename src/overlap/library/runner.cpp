#include "overlap/library/runner.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "overlap/library/located.hpp"
#include "overlap/library/profile_cache.hpp"
#include "overlap/model/floor.hpp"
#include "overlap/model/pacing.hpp"
#include "overlap/model/timeline.hpp"
#include "overlap/plan/checker.hpp"
#include "overlap/records/quantity.hpp"
#include "overlap/runtime/device.hpp"
#include "overlap/runtime/kernel_timer.hpp"
#include "overlap/runtime/nvtx_range.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap {
namespace {

/// How many of the plans that look best on paper have their own launches timed.
constexpr std::size_t finalists = 6;

void require_safe(const Workload& workload, const Plan& plan) {
  if (const auto hazard = find_hazard(workload, plan)) throw InputError(*hazard);
}

Bytes free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  OVERLAP_CUDA(cudaMemGetInfo(&free, &total));
  return Bytes{free / 10 * 9};
}

/// Seven powers of two, from the first at which slots can fit the budget.
std::vector<std::size_t> chunk_counts_for(Bytes needed, Bytes budget) {
  std::size_t chunks = 1;
  while (needed / chunks > budget && chunks < max_chunks / 64) chunks *= 2;
  std::vector<std::size_t> counts;
  for (; counts.size() < 7; chunks *= 2) counts.push_back(chunks);
  return counts;
}

/// Device memory laid out for one plan.
class Lodging : public Residence {
 public:
  Lodging(Arrays on_host, const Plan& plan, std::shared_ptr<Stager> shared_stager)
      : Residence{on_host, {on_host.buffers, {}}, std::move(shared_stager)} {
    for (BufferId id = 0; id < host.buffers.size(); ++id) {
      // A copy is fastest when both its ends lie alike within their cache lines.
      const std::size_t skew =
          host.buffers[id].is_pinned()
              ? reinterpret_cast<std::uintptr_t>(host.addresses[id]) % row_alignment
              : 0;
      device.addresses.push_back(
          memory_.emplace_back(allocate_device(plan.device_sizes[id] + Bytes{skew})).get() + skew);
    }
  }

 private:
  std::vector<DeviceMemory> memory_;
};

}  // namespace

class Runner::Prepared {
 public:
  Prepared(const Problem& problem, const Arrays& host, const RunOptions& options)
      : problem_(problem, locate(host)),
        host_{problem_.buffers(), host.addresses},
        launcher_(problem.launcher()) {
    if (!std::ranges::all_of(problem_.buffers(), &Buffer::is_pinned))
      stager_ = std::make_shared<Stager>();
    if (problem_.split(1).empty()) return;
    budget_ = options.budget ? *options.budget : free_device_memory();

    std::vector<Candidate> candidates = candidates_for(options);
    const Candidate chosen = candidates.size() == 1 ? candidates[0] : choose(std::move(candidates));
    require_safe(problem_, chosen.plan);
    choice_.strategy = chosen.strategy;
    choice_.chunks = chosen.plan.chunks;
    choice_.device_memory = chosen.plan.device_memory();
    executor_.emplace(Stage{launcher_, lodging_.emplace(host_, chosen.plan, stager_), streams_},
                      chosen.plan);
  }

  /// Memory can be registered or released between runs, and a plan must not map what is not pinned.
  [[nodiscard]] bool still_fits() const {
    return std::ranges::equal(locate(host_), problem_.buffers(), {}, &Buffer::memory,
                              &Buffer::memory);
  }
  Seconds run() { return executor_ ? executor_->run().total : Seconds{}; }
  [[nodiscard]] const Choice& choice() const { return choice_; }

 private:
  [[nodiscard]] std::vector<Candidate> candidates_for(const RunOptions& options) const {
    const auto all = strategy_names.values();
    const std::vector<Strategy> strategies = options.strategy
                                                 ? std::vector{*options.strategy}
                                                 : std::vector<Strategy>{all.begin(), all.end()};
    const Bytes needed = make_plan(Strategy::Explicit, problem_).device_memory();
    PlanOptions plan_options{.budget = budget_};
    const bool may_pace = !options.strategy || options.strategy >= Strategy::Hybrid;
    if (may_pace && problem_.can_pace()) {
      plan_options.pacing =
          choose_pacing(machine_profile().profile.paced_stores, Volume::of(problem_.buffers()));
    }
    std::vector<Candidate> candidates = make_plans(
        problem_, strategies,
        options.chunks ? std::vector{*options.chunks} : chunk_counts_for(needed, budget_),
        plan_options);
    if (!candidates.empty()) return candidates;
    if (options.strategy &&
        make_plans(problem_, strategies, std::vector<std::size_t>{1}, {}).empty()) {
      throw InputError(fmt::format("{} maps host memory, and no buffer is pinned or registered",
                                   strategy_names[*options.strategy]));
    }
    throw OutOfMemory(fmt::format(
        "no plan with these options fits in {} of device memory; whole, the buffers need {}",
        format_bytes(budget_), format_bytes(needed)));
  }

  /// The plan whose device memory the probes borrow: everything whole, or else the largest slots.
  [[nodiscard]] std::optional<Plan> probing_plan() const {
    const Bytes needed = make_plan(Strategy::Explicit, problem_).device_memory();
    std::vector<Candidate> fitting =
        make_plans(problem_, std::vector{Strategy::Streams}, chunk_counts_for(needed, budget_),
                   {.budget = budget_});
    return fitting.empty() ? std::nullopt : std::optional{std::move(fitting[0].plan)};
  }

  /// Times launches on the device's copy of the data. The host's outputs are not touched.
  Candidate choose(std::vector<Candidate> candidates) {
    const std::optional<Plan> probing = probing_plan();
    if (!probing) return candidates.front();  // the kernel can run only on mapped memory
    require_safe(problem_, *probing);
    const Profile& profile = machine_profile().profile;
    const Lodging lodging{host_, *probing, stager_};
    const Stage stage{launcher_, lodging, streams_};

    Plan opening = *probing;
    const auto first_launch =
        std::ranges::find_if(opening.operations, [](const Operation& operation) {
          return std::holds_alternative<Launch>(operation.action);
        });
    opening.operations.erase(first_launch + 1, opening.operations.end());
    Executor{stage, opening}.run();
    const Seconds kernel = time_launches(stage, opening).together /
                           share_out(problem_, *probing, Seconds{1}).each[0].count();

    std::vector<std::pair<Seconds, const Candidate*>> ranked;
    ranked.reserve(candidates.size());
    const auto predict = [&](const Plan& plan, const KernelTimes& times) {
      return simulate(profile, outline(problem_, plan, times)).total;
    };
    for (const Candidate& each : candidates) {
      ranked.emplace_back(predict(each.plan, share_out(problem_, each.plan, kernel)), &each);
    }
    std::ranges::sort(ranked);
    if (probing->chunks == 1) {  // all the data is on the device, so any launch can be timed
      ranked.resize(std::min(ranked.size(), finalists));
      for (auto& [time, each] : ranked) {
        require_safe(problem_, each->plan);
        time = predict(each->plan, time_launches(stage, each->plan));
      }
      std::ranges::sort(ranked);
    }
    choice_.predicted = ranked.front().first;
    choice_.floor = floor_time(profile, Volume::of(problem_.buffers()), kernel);
    return *ranked.front().second;
  }

  Located problem_;
  Arrays host_;
  Launcher launcher_;
  std::shared_ptr<Stager> stager_;
  Bytes budget_;
  StreamPool streams_;
  Choice choice_;
  std::optional<Lodging> lodging_;
  std::optional<Executor> executor_;
};

Runner::Runner(const Problem& problem, Arrays host, RunOptions options)
    : problem_(&problem), host_(std::move(host)), options_(options) {
  if (options.chunks && (*options.chunks == 0 || *options.chunks > max_chunks)) {
    throw InputError(fmt::format("the count of chunks must be from 1 to {}", max_chunks));
  }
  if (options.budget && !*options.budget) throw InputError("the budget of device memory is zero");
  if (problem.buffers().empty() || problem.buffers().size() > max_buffers ||
      host_.addresses.size() != problem.buffers().size()) {
    throw InputError(
        fmt::format("a problem has from 1 to {} buffers, each with an address", max_buffers));
  }
  // A fault may hide at one count of chunks, so it is looked for at a few.
  if (problem.split(1).empty()) return;
  for (const std::size_t chunks : {1, 2, 7})
    require_safe(problem, make_plan(Strategy::Streams, problem, {.chunks = chunks}));
}

Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

Runner::Prepared& Runner::prepared() {
  if (prepared_ && prepared_->still_fits()) return *prepared_;
  if (problem_->buffers().size() != host_.addresses.size()) {
    throw InputError("the job gained an array after its runner was made");
  }
  static_cast<void>(current_device());  // says why, if there is none
  prepared_.reset();                    // frees its device memory first
  prepared_ = std::make_unique<Prepared>(*problem_, host_, options_);
  return *prepared_;
}

Seconds Runner::run() {
  const NvtxRange range{"overlap::Runner"};
  return prepared().run();
}

const Choice& Runner::choice() { return prepared().choice(); }

}  // namespace overlap
