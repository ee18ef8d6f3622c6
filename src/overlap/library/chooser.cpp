#include "overlap/library/chooser.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "overlap/library/probe.hpp"
#include "overlap/library/profile_cache.hpp"
#include "overlap/model/floor.hpp"
#include "overlap/model/pacing.hpp"
#include "overlap/model/ranking.hpp"
#include "overlap/records/quantity.hpp"
#include "overlap/runtime/device.hpp"
#include "overlap/runtime/kernel_timer.hpp"

namespace overlap {
namespace {

/// How many of the plans that look best on paper have their own launches timed.
constexpr std::size_t finalists = 6;

/// Most of what is free on the fullest of the GPUs, for each time that it is listed.
Bytes free_device_memory(const std::vector<int>& gpus) {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const int gpu : gpus) {
    const GpuSwitch current{gpu};
    std::size_t free = 0;
    std::size_t total = 0;
    OVERLAP_CUDA(cudaMemGetInfo(&free, &total));
    least = std::min(least, free / 10 * 9 / std::ranges::count(gpus, gpu));
  }
  return Bytes{least};
}

class Chooser {
 public:
  Chooser(const Request& request, StreamPools& streams)
      : request_(request),
        problem_(request.located),
        gpus_(request.options.devices),
        streams_(streams) {
    const RunOptions& options = request.options;
    const auto all = strategy_names.values();
    question_.strategies = options.strategy ? std::vector{*options.strategy}
                                            : std::vector<Strategy>{all.begin(), all.end()};
    question_.budget = options.budget ? *options.budget : free_device_memory(gpus_);
    question_.chunk_counts = options.chunks ? std::vector{*options.chunks}
                                            : chunk_counts_for(problem_, question_.budget);
    question_.reorders = request.reorders;
    question_.shares = options.shares;
  }

  Chosen choose() {
    std::vector<Candidate> candidates = feasible();
    const bool open = candidates.size() > 1 || gpus_.size() > 1 || request_.reorders;
    if (const std::optional<Prediction> best = open ? predict() : std::nullopt) {
      Chosen chosen = describe(
          {best->strategy, make_plan(best->strategy, problem_, best->options), best->options});
      add_predictions(chosen.choice, *best);
      return chosen;
    }
    return describe(std::move(candidates.front()));
  }

 private:
  /// With even shares by default, and jobs in the order given. Throws if there is none.
  [[nodiscard]] std::vector<Candidate> feasible() const {
    const std::optional<Strategy> strategy = request_.options.strategy;
    PlanOptions options{.budget = question_.budget};
    options.shares = checked_shares(
        question_.shares.empty() ? std::vector(gpus_.size(), 1.0) : question_.shares, gpus_.size());
    if ((!strategy || strategy >= Strategy::Hybrid) && problem_.can_pace()) {
      const GpuSwitch current{gpus_.front()};
      options.pacing = choose_pacing(machine_profile().profile, problem_);
    }
    std::vector<Candidate> candidates =
        make_plans(problem_, question_.strategies, question_.chunk_counts, options);
    if (!candidates.empty()) return candidates;
    if (strategy &&
        make_plans(problem_, question_.strategies, std::vector<std::size_t>{1}, {}).empty()) {
      throw InputError(fmt::format("{} maps host memory, and no buffer is pinned or registered",
                                   strategy_names[*strategy]));
    }
    throw OutOfMemory(fmt::format(
        "no plan with these options fits in {} of device memory; whole, the buffers need {}",
        format_bytes(question_.budget),
        format_bytes(make_plan(Strategy::Explicit, problem_).device_memory())));
  }

  std::optional<Prediction> predict() {
    std::optional<KernelProbe> probe;
    for (const int gpu : gpus_) {
      const GpuSwitch current{gpu};
      probe.reset();
      profiles_.push_back(machine_profile().profile);
      probe.emplace(problem_, request_.host, gpu, question_.budget, streams_);
      if (probe->times().empty()) return std::nullopt;
      if (times_.each.empty()) times_.each = probe->times();
      times_.slowness.push_back(TaskTimes{probe->times()}.total() / times_.total());
    }
    std::vector<Prediction> ranked = rank({profiles_, gpus_}, problem_, times_, question_);
    if (const std::optional<Stage> stage = probe->loaded_stage(); stage && gpus_.size() == 1) {
      ranked.resize(std::min(ranked.size(), finalists));
      for (Prediction& each : ranked) {
        const Plan plan = make_plan(each.strategy, problem_, each.options);
        require_safe(problem_, plan);
        each.time = simulate(profiles_, outline(problem_, plan, time_launches(*stage, plan))).total;
        each.finishes = {each.time};
      }
    }
    if (ranked.empty()) return std::nullopt;
    return std::ranges::min(ranked, {}, &Prediction::time);
  }

  [[nodiscard]] Chosen describe(Candidate chosen) const {
    require_safe(problem_, chosen.plan);
    Choice choice{chosen.strategy, chosen.plan.chunks, chosen.plan.device_memory()};
    choice.order = chosen.options.order;
    choice.shares = chosen.options.shares;
    if (problem_.tasks() > 1) {
      const TaskTimes any{std::vector(problem_.tasks(), Seconds{1})};
      choice.saved = bytes_saved(
          bytes_apart(problem_),
          outline(problem_, chosen.plan, share_out(problem_, chosen.plan, any)).traffic());
    }
    return {std::move(chosen.plan), std::move(choice)};
  }

  void add_predictions(Choice& choice, const Prediction& best) const {
    choice.predicted = best.time;
    choice.floor = floor_time(Gpus{profiles_, gpus_}.distinct(), Volume::of(problem_.buffers()),
                              times_.total(), bytes_in_place(problem_.buffers()));
    choice.finishes = best.finishes;
    if (const auto* composite = dynamic_cast<const Composite*>(&request_.declared)) {
      choice.apart = TaskTimes{times_apart({profiles_, gpus_}, *composite, problem_.buffers(),
                                           times_, question_)}
                         .total();
    }
  }

  const Request& request_;
  const Problem& problem_;
  const std::vector<int>& gpus_;
  StreamPools& streams_;
  Question question_;
  std::vector<Profile> profiles_;
  TaskTimes times_;
};

}  // namespace

void require_valid(const RunOptions& options) {
  if (options.chunks && (*options.chunks == 0 || *options.chunks > max_chunks)) {
    throw InputError(fmt::format("the count of chunks must be from 1 to {}", max_chunks));
  }
  if (options.budget && !*options.budget) throw InputError("the budget of device memory is zero");
  checked_shares(options.shares, std::max<std::size_t>(1, options.devices.size()));
}

std::vector<int> devices_of(const RunOptions& options) {
  static_cast<void>(current_device());  // says why, if there is none
  int count = 0;
  OVERLAP_CUDA(cudaGetDeviceCount(&count));
  for (const int gpu : options.devices) {
    if (gpu < 0 || gpu >= count) {
      throw InputError(fmt::format("there is no device {}; CUDA sees {}, from 0", gpu, count));
    }
  }
  return options.devices.empty() ? std::vector{current_gpu()} : options.devices;
}

Chosen choose(const Request& request, StreamPools& streams) {
  return Chooser{request, streams}.choose();
}

}  // namespace overlap
