#include "overlap/bench/harness.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "overlap/bench/baselines.hpp"
#include "overlap/bench/interleave.hpp"
#include "overlap/calibrate/contention.hpp"
#include "overlap/model/pacing.hpp"
#include "overlap/plan/checker.hpp"
#include "overlap/plan/errors.hpp"
#include "overlap/plan/host_arrays.hpp"
#include "overlap/records/system.hpp"
#include "overlap/runtime/kernel_timer.hpp"
#include "overlap/runtime/nvtx_range.hpp"

namespace overlap {
namespace {

using Clock = std::chrono::steady_clock;

/// The bench needs no profile, so it takes its own brief look at the bus: for the pace of hybrid
/// plans, and for `compare` to see drift by. No prediction uses either.
class BusWatch {
 public:
  explicit BusWatch(const DeviceShape& shape) : rig_(bus_check_size * 2, shape) {
    PacedStores paced{rig_, rate_of(Path::CopyIn), rate_of(Path::MappedWrite)};
    for (int round = 0; round < 7; ++round) paced.sample();
    paced.report(seen_);
  }

  [[nodiscard]] Pacing pacing_for(Volume volume) const {
    return choose_pacing(seen_.paced_stores, volume);
  }
  [[nodiscard]] Duplex check() const { return {rate_of(Path::CopyIn), rate_of(Path::CopyOut)}; }

 private:
  [[nodiscard]] Rate rate_of(Path path) const {
    const Side& side = rig_.side_for(path);
    std::vector<Seconds> samples(5);
    for (Seconds& sample : samples) sample = side.time([&] { side.enqueue(path, bus_check_size); });
    return bus_check_size / Spread::of(samples).median;
  }

  Rig rig_;
  Profile seen_;
};

/// Takes one problem through the harness.
class ProblemRun {
 public:
  ProblemRun(const Problem& problem, const BenchOptions& options, StreamPool& streams,
             std::function<void(std::string_view)> report)
      : problem_(problem),
        options_(options),
        report_(std::move(report)),
        memory_(problem.buffers()),
        allocation_(Clock::now() - started_),
        launcher_(problem.launcher()),
        stage_{launcher_, memory_, streams},
        expected_(solve_on_host(problem)) {}

  ProblemRecord measure(const ProblemLabel& label, const BusWatch& bus,
                        std::vector<std::string>& warnings) {
    ProblemRecord record{label, Volume::of(problem_.buffers())};
    record.allocation = allocation_;
    problem_.fill(memory_.host);
    memory_.copy_whole(Way::In);
    prepare_cases(record, options_.paced ? bus.pacing_for(record.volume) : Pacing{});
    const std::vector<Baseline> baselines =
        options_.baselines ? make_baselines(problem_, stage_, warnings) : std::vector<Baseline>{};

    for (std::size_t i = 0; i < executors_.size(); ++i) {
      report_("verifying");
      record.cases[i].fault = check([&] { return executors_[i].run(); }, Baseline::Result::OnHost);
    }
    for (const auto& [name, result, run] : baselines) {
      record.baselines.push_back(
          {{{}, check(run, result)}, name, result == Baseline::Result::OnHost});
    }

    time_on_device(record, baselines);
    time_host_to_host(record, baselines);
    record.bus_check = bus.check();
    trace(record);
    return record;
  }

 private:
  void prepare_cases(ProblemRecord& record, Pacing pacing) {
    std::vector<Seconds> extra_enqueue;
    for (auto& [strategy, plan] : make_plans(problem_, options_.strategies, options_.chunk_counts,
                                             {.streams = options_.streams, .pacing = pacing})) {
      report_("timing the launches alone");
      if (const auto hazard = find_hazard(problem_, plan)) {
        throw InputError(
            fmt::format("the {} plan is unsafe: {}", strategy_names[strategy], *hazard));
      }
      const KernelTimes times = time_launches(stage_, plan);
      extra_enqueue.push_back(times.extra_enqueue);
      record.cases.push_back(
          {{}, strategy, plan.chunks, outline(problem_, plan, times, options_.submission)});
      executors_.emplace_back(stage_, std::move(plan), options_.submission);
    }
    // It is the kernel's cost, not the plan's, and one plan's glance at it can meet a busy host.
    for (CaseRecord& each : record.cases) {
      const Seconds typical = Spread::of(extra_enqueue).median;
      for (Step& step : each.outline.steps) {
        if (step.kind == StepKind::Launch) step.extra_enqueue = typical;
      }
    }
  }

  /// Runs once on poisoned memory, so that nothing can pass on what an earlier run left.
  std::string check(const TimedRun& run, Baseline::Result result) {
    if (result == Baseline::Result::None) return {};
    const auto is_updated = [](const Buffer& buffer) {
      return buffer.direction == Direction::InOut;
    };
    if (std::ranges::any_of(problem_.buffers(), is_updated)) problem_.fill(memory_.host);
    memory_.poison_outputs_and_device();
    if (result == Baseline::Result::OnDevice) memory_.copy_whole(Way::In);
    run();
    if (result == Baseline::Result::OnDevice) memory_.copy_whole(Way::Out);
    return find_mismatch(problem_, memory_.host, expected_).value_or("");
  }

  void time_on_device(ProblemRecord& record, const std::vector<Baseline>& baselines) {
    memory_.copy_whole(Way::In);
    Executor whole{stage_, {1, {{{}, Launch{problem_.split(1).at(0)}}}}};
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

    auto samples = sample_interleaved(runs_, repetitions, [&] { report_("timing"); });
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
      // Events cannot be put between the nodes of a graph without making it another graph.
      if (!wanted || options_.submission == Submission::Graph) continue;
      executors_[i].trace();  // warms up
      measured.trace = executors_[i].trace();
    }
  }

  const Problem& problem_;
  const BenchOptions& options_;
  std::function<void(std::string_view)> report_;
  Clock::time_point started_ = Clock::now();
  Workspace memory_;
  Seconds allocation_;
  Launcher launcher_;
  Stage stage_;
  HostArrays expected_;
  std::vector<Executor> executors_;
  std::vector<TimedRun> runs_;
  std::vector<Measurement*> targets_;
};

Bytes allocation_of(const Problem& problem) {
  Bytes total;
  for (const Buffer& buffer : problem.buffers()) total += buffer.allocation();
  return total;
}

}  // namespace

BenchOutcome run_bench(Origin origin, std::span<const BenchItem> items, const BenchOptions& options,
                       const Progress& progress) {
  BenchOutcome outcome{{std::move(origin), describe_host()}};
  BenchRecord& record = outcome.record;
  Machine& machine = record.origin.machine;
  const BusWatch bus{machine.shape};
  machine.link = current_link(machine.pci_address);
  StreamPool streams;

  for (std::size_t index = 0; index < items.size() && !record.partial; ++index) {
    const ProblemLabel& label = items[index].label;
    const auto report = [&](std::string_view activity) {
      progress(fmt::format("[{}/{}] {}: {}", index + 1, items.size(), label.name(), activity));
    };
    Bytes needed;
    try {
      const NvtxRange range{label.name()};
      report("preparing");
      const std::unique_ptr<Problem> problem = items[index].make(machine.shape);
      needed = allocation_of(*problem);
      record.problems.push_back(
          ProblemRun{*problem, options, streams, report}.measure(label, bus, outcome.warnings));
    } catch (const OutOfMemory& error) {
      record.skipped.push_back({label, needed, error.what()});
    } catch (const Interrupted&) {
      record.partial = true;
    } catch (const std::exception& error) {
      // A CUDA fault can leave the context unusable, so the run ends here.
      record.partial = true;
      outcome.cause = std::current_exception();
      outcome.failure = fmt::format("{}: {}", label.name(), error.what());
    }
  }
  return outcome;
}

}  // namespace overlap
