#include "overlap/bench/problem_run.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "overlap/bench/baselines.hpp"
#include "overlap/bench/cases.hpp"
#include "overlap/bench/sampler.hpp"
#include "overlap/plan/composite.hpp"
#include "overlap/plan/host_arrays.hpp"
#include "overlap/runtime/kernel_timer.hpp"
#include "overlap/runtime/nvtx_range.hpp"
#include "overlap/runtime/quiet_core.hpp"

namespace overlap {
namespace {

using Clock = std::chrono::steady_clock;

/// The fewest that give a median and quartiles.
constexpr int first_rounds = 3;

/// The same launches, on memory that holds every buffer whole.
Plan unshifted(Plan plan) {
  for (Operation& operation : plan.operations) {
    if (auto* launch = std::get_if<Launch>(&operation.action)) launch->shifts.clear();
  }
  return plan;
}

Plan kernels_of(Plan plan) {
  std::erase_if(plan.operations, [](const Operation& operation) {
    return operation.on_host || std::holds_alternative<Copy>(operation.action);
  });
  return plan;
}

class RunOnGpu final : public ProblemRun {
 public:
  RunOnGpu(const Problem& problem, const BenchItem& item, BenchContext context)
      : problem_(problem),
        context_(std::move(context)),
        options_(context_.options),
        memory_(problem.buffers()),
        record_{item.label, Volume::of(problem.buffers()), {}, Clock::now() - started_},
        launcher_(problem.launcher()),
        stage_{launcher_, memory_, context_.streams[current_gpu()]},
        gpus_(options_.gpus.empty() ? std::vector{current_gpu()} : options_.gpus),
        plain_(make_plan(Strategy::Explicit, problem)) {
    if (kernels_of(plain_).operations.empty()) throw InputError("there is no work for the GPU");
    if (gpus_.size() > 1) split_.emplace(problem, memory_.host, plain_, gpus_, context_.streams);
    record_.parts = item.parts;
    if (problem_.tasks() > 1) record_.apart = bytes_apart(problem_);
    prepare_cases(item);
    if (options_.baselines && problem_.tasks() == 1) {
      load(stage_);
      baselines_ = make_baselines(problem_, stage_, context_.warnings);
    }
    verify();
    time_on_device();
    start_sampling();
    check_bus();
  }

  void sample_until(double share) override {
    sampler_.sample_until(first_rounds +
                          static_cast<int>(std::lround(share * (rounds_ - first_rounds))));
  }

  void check_bus() override {
    record_.bus_check = context_.bus.check();
    record_.two_way_check = context_.bus.check_two_way(record_.bus_check);
    record_.call_check = context_.bus.check_calls();
  }

  void trace() override {
    context_.report("tracing");
    std::map<Strategy, Seconds> best;
    for (const CaseRecord& measured : record_.cases) {
      Seconds& time = best.try_emplace(measured.strategy, Seconds::max()).first->second;
      time = std::min(time, measured.spread().median);
    }
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      CaseRecord& measured = record_.cases[i];
      const bool wanted =
          options_.tracing == Tracing::All || (options_.tracing == Tracing::Best &&
                                               measured.spread().median == best[measured.strategy]);
      if (!measured.order.empty())
        measured.finishes = time_finishes(executors_[i], problem_.tasks());
      // Events cannot be put between the nodes of a graph without making it another graph.
      if (!wanted || options_.submission == Submission::Graph) continue;
      executors_[i].trace();  // warms up
      measured.trace = executors_[i].trace();
    }
  }

  [[nodiscard]] const ProblemRecord& record() const override { return record_; }

 private:
  /// Those with room for every buffer whole.
  [[nodiscard]] std::vector<Stage> stages() const {
    return split_ ? split_->stages() : std::vector{stage_};
  }

  /// Leaves real data on a device for every task to be timed on.
  void load(const Stage& stage) {
    if (!filled_) problem_.fill(memory_.host);
    Executor{stage, plain_}.run();
    filled_ = keeps_inputs();
  }

  [[nodiscard]] bool keeps_inputs() const {
    return problem_.tasks() == 1 &&
           std::ranges::count(problem_.buffers(), Direction::InOut, &Buffer::direction) == 0;
  }

  [[nodiscard]] TaskTimes time_tasks() const {
    TaskTimes times;
    for (const Stage& stage : stages()) {
      TaskTimes here;
      for (const KernelTimes& task : time_launches(stage, plain_))
        here.each.push_back(task.together);
      if (times.each.empty()) times.each = here.each;
      times.slowness.push_back(here.total() / times.total());
    }
    times.each.resize(problem_.tasks());
    return times;
  }

  void prepare_cases(const BenchItem& item) {
    for (const Stage& stage : stages()) load(stage);
    std::vector<Candidate> cases = plan_cases(
        problem_, item, options_, options_.paced ? context_.bus.pacing_for(problem_) : Pacing{},
        split_ ? time_tasks() : TaskTimes{});

    std::map<std::size_t, std::vector<Seconds>> extra_enqueue;  // by task
    for (auto& [strategy, plan, used] : cases) {
      context_.report("timing the launches alone");
      find_quiet_core();
      const PlanTimes times = time_launches(stages(), unshifted(plan));
      for (std::size_t group = 0; group < times.size(); ++group) {
        if (times[group].each.empty()) continue;
        extra_enqueue[group / plan.devices].push_back(times[group].extra_enqueue);
      }
      record_.cases.push_back(
          {{}, strategy, plan.chunks, outline(problem_, plan, times, options_.submission, gpus_)});
      record_.cases.back().order = used.order;
      if (split_) record_.cases.back().shares = used.shares;
      if (plan.arena && !arena_) {
        arena_.emplace(problem_, memory_.host, Plan{.arena = options_.budget}, gpus_,
                       context_.streams);
      }
      std::vector<Stage> where = plan.arena ? arena_->stages() : stages();
      executors_.emplace_back(std::move(where), std::move(plan), options_.submission);
    }
    // It is the kernel's cost, not the plan's, and one plan's glance at it can meet a busy host.
    for (auto& [task, glances] : extra_enqueue) glances = {Spread::of(glances).median};
    for (CaseRecord& each : record_.cases) {
      for (Step& step : each.outline.steps) {
        if (step.kind == StepKind::Launch) step.extra_enqueue = extra_enqueue[step.task].front();
      }
    }
  }

  void verify() {
    const HostArrays expected = solve_on_host(problem_);
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      context_.report("verifying");
      record_.cases[i].fault =
          check([&] { return executors_[i].run(); }, Baseline::Result::OnHost, expected);
    }
    for (const auto& [name, result, run] : baselines_) {
      record_.baselines.push_back(
          {{{}, check(run, result, expected)}, name, result == Baseline::Result::OnHost});
    }
  }

  /// Runs once on poisoned memory, so that nothing can pass on what an earlier run left.
  std::string check(const TimedRun& run, Baseline::Result result, const Arrays& expected) {
    if (result == Baseline::Result::None) return {};
    if (!keeps_inputs()) problem_.fill(memory_.host);
    memory_.poison_outputs();
    memory_.poison();
    if (split_) split_->poison();
    if (arena_) arena_->poison();
    if (result == Baseline::Result::OnDevice) memory_.copy_whole(Way::In);
    run();
    if (result == Baseline::Result::OnDevice) memory_.copy_whole(Way::Out);
    return find_mismatch(problem_, memory_.host, expected).value_or("");
  }

  void time_on_device() {
    load(stage_);
    Executor whole{stage_, kernels_of(plain_)};
    Measurement kernel;
    Sampler sampler = make_sampler();
    sampler.add(kernel, [&] { return whole.run(); });
    add_baselines(sampler, false);
    sampler.sample_until(sampler.warm_up(options_.time_per_problem / 10));
    record_.kernel_time = kernel.spread().median;
  }

  void start_sampling() {
    memory_.rewrite_inputs();
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      sampler_.add(record_.cases[i],
                   [&executor = executors_[i], name = case_name(record_, record_.cases[i])] {
                     const NvtxRange range{name};
                     return executor.run();
                   });
    }
    add_baselines(sampler_, true);
    rounds_ = sampler_.warm_up(options_.time_per_problem);
    sampler_.sample_until(first_rounds);
  }

  Sampler make_sampler() {
    return Sampler{[this] { context_.report("timing"); }};
  }

  void add_baselines(Sampler& sampler, bool host_to_host) {
    for (std::size_t i = 0; i < baselines_.size(); ++i) {
      if (record_.baselines[i].host_to_host == host_to_host) {
        sampler.add(record_.baselines[i], baselines_[i].run);
      }
    }
  }

  /// Of the median run of three.
  static std::vector<Seconds> time_finishes(Executor& executor, std::size_t jobs) {
    std::vector<std::vector<Seconds>> runs(3);
    std::ranges::generate(runs, [&] { return executor.time_tasks(); });
    std::ranges::sort(runs, {}, [](const auto& times) { return std::ranges::max(times); });
    runs[1].resize(jobs);
    return runs[1];
  }

  const Problem& problem_;
  BenchContext context_;
  const BenchOptions& options_;
  Clock::time_point started_ = Clock::now();
  Workspace memory_;
  ProblemRecord record_;
  Launcher launcher_;
  Stage stage_;
  std::vector<int> gpus_;
  Plan plain_;  // every task whole, on one stream of one GPU
  bool filled_ = false;
  std::optional<Venue> split_;
  std::optional<Venue> arena_;
  std::vector<Executor> executors_;
  std::vector<Baseline> baselines_;
  Sampler sampler_ = make_sampler();
  int rounds_ = 0;
};

}  // namespace

std::unique_ptr<ProblemRun> start_problem(const Problem& problem, const BenchItem& item,
                                          BenchContext context) {
  return std::make_unique<RunOnGpu>(problem, item, std::move(context));
}

ProblemRecord measure_problem(const Problem& problem, const BenchItem& item,
                              const BenchContext& context) {
  RunOnGpu run{problem, item, context};
  run.sample_until(1);
  run.trace();
  return run.record();
}

}  // namespace overlap
