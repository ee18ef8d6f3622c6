#include "overlap/bench/problem_run.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <utility>

#include "overlap/bench/baselines.hpp"
#include "overlap/bench/cases.hpp"
#include "overlap/bench/interleave.hpp"
#include "overlap/plan/composite.hpp"
#include "overlap/plan/host_arrays.hpp"
#include "overlap/runtime/kernel_timer.hpp"
#include "overlap/runtime/nvtx_range.hpp"

namespace overlap {
namespace {

using Clock = std::chrono::steady_clock;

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

class ProblemRun {
 public:
  ProblemRun(const Problem& problem, const BenchContext& context)
      : problem_(problem),
        context_(context),
        options_(context.options),
        memory_(problem.buffers()),
        allocation_(Clock::now() - started_),
        launcher_(problem.launcher()),
        stage_{launcher_, memory_, context.streams[current_gpu()]},
        gpus_(options_.gpus.empty() ? std::vector{current_gpu()} : options_.gpus),
        plain_(make_plan(Strategy::Explicit, problem)),
        expected_(solve_on_host(problem)) {
    if (kernels_of(plain_).operations.empty()) throw InputError("there is no work for the GPU");
    if (gpus_.size() > 1) split_.emplace(problem, memory_.host, plain_, gpus_, context.streams);
  }

  ProblemRecord measure(const BenchItem& item) {
    ProblemRecord record{item.label, Volume::of(problem_.buffers())};
    record.allocation = allocation_;
    record.parts = item.parts;
    if (problem_.tasks() > 1) record.apart = bytes_apart(problem_);
    prepare_cases(record, item);
    std::vector<Baseline> baselines;
    if (options_.baselines && problem_.tasks() == 1) {
      load(stage_);
      baselines = make_baselines(problem_, stage_, context_.warnings);
    }

    for (std::size_t i = 0; i < executors_.size(); ++i) {
      context_.report("verifying");
      record.cases[i].fault = check([&] { return executors_[i].run(); }, Baseline::Result::OnHost);
    }
    for (const auto& [name, result, run] : baselines) {
      record.baselines.push_back(
          {{{}, check(run, result)}, name, result == Baseline::Result::OnHost});
    }

    time_on_device(record, baselines);
    time_host_to_host(record, baselines);
    record.bus_check = context_.bus.check();
    trace(record);
    return record;
  }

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

  void prepare_cases(ProblemRecord& record, const BenchItem& item) {
    for (const Stage& stage : stages()) load(stage);
    std::vector<Candidate> cases =
        plan_cases(problem_, item, options_,
                   options_.paced ? context_.bus.pacing_for(record.volume) : Pacing{},
                   split_ ? time_tasks() : TaskTimes{});

    std::map<std::size_t, std::vector<Seconds>> extra_enqueue;  // by task
    for (auto& [strategy, plan, used] : cases) {
      context_.report("timing the launches alone");
      const PlanTimes times = time_launches(stages(), unshifted(plan));
      for (std::size_t group = 0; group < times.size(); ++group) {
        if (times[group].each.empty()) continue;
        extra_enqueue[group / plan.devices].push_back(times[group].extra_enqueue);
      }
      record.cases.push_back(
          {{}, strategy, plan.chunks, outline(problem_, plan, times, options_.submission, gpus_)});
      record.cases.back().order = used.order;
      if (split_) record.cases.back().shares = used.shares;
      if (plan.arena && !arena_) {
        arena_.emplace(problem_, memory_.host, Plan{.arena = options_.budget}, gpus_,
                       context_.streams);
      }
      std::vector<Stage> where = plan.arena ? arena_->stages() : stages();
      executors_.emplace_back(std::move(where), std::move(plan), options_.submission);
    }
    // It is the kernel's cost, not the plan's, and one plan's glance at it can meet a busy host.
    for (auto& [task, glances] : extra_enqueue) glances = {Spread::of(glances).median};
    for (CaseRecord& each : record.cases) {
      for (Step& step : each.outline.steps) {
        if (step.kind == StepKind::Launch) step.extra_enqueue = extra_enqueue[step.task].front();
      }
    }
  }

  /// Runs once on poisoned memory, so that nothing can pass on what an earlier run left.
  std::string check(const TimedRun& run, Baseline::Result result) {
    if (result == Baseline::Result::None) return {};
    if (!keeps_inputs()) problem_.fill(memory_.host);
    memory_.poison_outputs();
    memory_.poison();
    if (split_) split_->poison();
    if (arena_) arena_->poison();
    if (result == Baseline::Result::OnDevice) memory_.copy_whole(Way::In);
    run();
    if (result == Baseline::Result::OnDevice) memory_.copy_whole(Way::Out);
    return find_mismatch(problem_, memory_.host, expected_).value_or("");
  }

  void time_on_device(ProblemRecord& record, const std::vector<Baseline>& baselines) {
    load(stage_);
    Executor whole{stage_, kernels_of(plain_)};
    Measurement kernel;
    add_run(kernel, [&] { return whole.run(); });
    add_baselines(record, baselines, false);
    sample_runs(options_.time_per_problem / 10);
    record.kernel_time = kernel.spread().median;
  }

  void time_host_to_host(ProblemRecord& record, const std::vector<Baseline>& baselines) {
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      add_run(record.cases[i],
              [&executor = executors_[i], name = case_name(record, record.cases[i])] {
                const NvtxRange range{name};
                return executor.run();
              });
    }
    add_baselines(record, baselines, true);
    sample_runs(options_.time_per_problem);
  }

  void add_run(Measurement& into, TimedRun run) {
    targets_.push_back(&into);
    runs_.push_back(std::move(run));
  }

  void add_baselines(ProblemRecord& record, const std::vector<Baseline>& baselines,
                     bool host_to_host) {
    for (std::size_t i = 0; i < baselines.size(); ++i) {
      if (record.baselines[i].host_to_host == host_to_host) {
        add_run(record.baselines[i], baselines[i].run);
      }
    }
  }

  void sample_runs(Seconds allowed) {
    // One round warms up, and clears the host's caches of what verifying left there.
    const auto start = Clock::now();
    for (const TimedRun& run : runs_) take_sample(run);
    const auto repetitions =
        static_cast<int>(std::clamp(allowed / (Clock::now() - start), 9.0, 41.0));

    auto samples = sample_interleaved(runs_, repetitions, [&] { context_.report("timing"); });
    for (std::size_t i = 0; i < runs_.size(); ++i) targets_[i]->samples = std::move(samples[i]);
    runs_.clear();
    targets_.clear();
  }

  void trace(ProblemRecord& record) {
    std::map<Strategy, Seconds> best;
    for (const CaseRecord& measured : record.cases) {
      Seconds& time = best.try_emplace(measured.strategy, Seconds::max()).first->second;
      time = std::min(time, measured.spread().median);
    }
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      CaseRecord& measured = record.cases[i];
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

  /// Of the median run of three.
  static std::vector<Seconds> time_finishes(Executor& executor, std::size_t jobs) {
    std::vector<std::vector<Seconds>> runs(3);
    std::ranges::generate(runs, [&] { return executor.time_tasks(); });
    std::ranges::sort(runs, {}, [](const auto& times) { return std::ranges::max(times); });
    runs[1].resize(jobs);
    return runs[1];
  }

  const Problem& problem_;
  const BenchContext& context_;
  const BenchOptions& options_;
  Clock::time_point started_ = Clock::now();
  Workspace memory_;
  Seconds allocation_;
  Launcher launcher_;
  Stage stage_;
  std::vector<int> gpus_;
  Plan plain_;  // every task whole, on one stream of one GPU
  HostArrays expected_;
  bool filled_ = false;
  std::optional<Venue> split_;
  std::optional<Venue> arena_;
  std::vector<Executor> executors_;
  std::vector<TimedRun> runs_;
  std::vector<Measurement*> targets_;
};

}  // namespace

ProblemRecord measure_problem(const Problem& problem, const BenchItem& item,
                              const BenchContext& context) {
  return ProblemRun{problem, context}.measure(item);
}

}  // namespace overlap
