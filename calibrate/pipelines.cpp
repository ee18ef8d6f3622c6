#include "calibrate/pipelines.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>

#include "kernels/synthetic/synthetic.hpp"
#include "model/pacing.hpp"
#include "runtime/kernel_timer.hpp"
#include "runtime/quiet_core.hpp"
#include "strategies/strategy.hpp"

namespace overlap::calibrate {
namespace {

struct Shape {
  std::size_t tiles;
  std::vector<std::size_t> inputs;  // the words that each array has for a tile
  std::vector<std::size_t> outputs;
  std::uint32_t spins = 0;
  std::size_t halo = 0;  // of the first input
};

/// From 500 kB, where the host sets the pace, to 50 MB, where the bus does. The counts of arrays
/// vary so that the cost of a copy can be told from that of a launch.
std::vector<Shape> pipeline_shapes() {
  return {// Bound by one engine, so they show the gaps between its operations.
          {120, {1024}, {32}, 6000},
          {400, {512}, {32}, 5000},
          {6000, {256, 256}, {32}},
          {6000, {512, 256, 256}, {32}},
          {800, {256}, {4096}},
          {1600, {256}, {1024, 1024, 512}},
          // Bound by the host.
          {160, {512}, {512}},
          {200, {256, 512, 256, 1024}, {256}},
          {240, {768}, {256, 512, 256}, 2000},
          {320, {1024}, {1024}},
          {480, {512, 512}, {256, 256}, 500},
          {800, {1024, 512, 512}, {512}, 2000},
          // Busy both ways.
          {1200, {1536}, {1536}, 2000},
          {1600, {512, 512}, {512, 512}},
          {2400, {512, 512}, {512, 512, 512}},
          {3200, {768, 768}, {768}},
          {3200, {1024}, {768}, 12000},
          {6000, {512, 512}, {512, 512}}};
}

/// Single launches on mapped memory, with few blocks or many, whose loads, compute and stores take
/// about as long as each other.
std::vector<Shape> launch_shapes() {
  return {{60, {608, 96}, {256}},
          {100, {2048}, {2048}},
          {110, {608}, {2304}},
          {130, {1024, 1024}, {1024}, 4000},
          {200, {1536}, {512, 1024}, 8000},
          {260, {2560}, {128}, 8000},
          {380, {512, 768}, {1280}, 3000},
          {700, {1280}, {1280}},
          {900, {768, 768}, {128}, 6000},
          {1000, {256}, {2048}, 8000},
          {1500, {1024, 512}, {1024}, 4000},
          {3000, {896, 768, 384}, {256}, 9000},
          {5000, {608, 352, 320}, {512}, 5000},
          {8000, {704, 160}, {384}, 4200},
          {12000, {544, 96, 288}, {32}, 4000}};
}

/// The halo makes mixed copy the first input, beside launches that load the other and store.
std::vector<Shape> mixed_shapes() {
  return {{1500, {640, 704}, {1024}, 500, 128},
          {2500, {128, 1536}, {1536}, 0, 64},
          {3000, {512, 512}, {1280}, 2000, 256},
          {4000, {256, 1280}, {256}, 0, 128},
          {6000, {1280, 64}, {896}, 0, 512}};
}

/// Launches with so few blocks that they take their latency, one after another on one stream.
std::vector<Shape> chain_shapes() {
  return {{96, {256}, {512}, 6000}, {240, {1024}, {1536}, 4000}};
}

kernels::Synthetic::Recipe recipe_of(const Shape& shape) {
  kernels::Synthetic::Recipe recipe{shape.tiles, {}, shape.spins};
  for (const std::size_t words : shape.inputs) recipe.arrays.push_back({Direction::In, words});
  for (const std::size_t words : shape.outputs) recipe.arrays.push_back({Direction::Out, words});
  recipe.arrays.front().halo = shape.halo;
  return recipe;
}

/// With many chunks, so that a run's first calls, which are slow, do not count for much.
bool shows_calls(const model::Outline& outline) {
  return outline.submission == plan::Submission::Streams &&
         std::ranges::count(outline.steps, model::StepKind::Launch, &model::Step::kind) >= 32;
}

/// The median, over the runs, of the mean time of each kind of call.
model::Overheads usual_calls(const model::Outline& outline,
                             std::span<const runtime::CallTimes> runs) {
  const auto usual = [&](const auto& calls_of) {
    std::vector<Seconds> means;
    for (const runtime::CallTimes& run : runs) {
      const std::vector<Seconds>& calls = calls_of(run);
      if (!calls.empty()) means.push_back(std::reduce(calls.begin(), calls.end()) / calls.size());
    }
    return means.empty() ? Seconds{} : plan::Spread::of(means).median;
  };
  const auto of_kind = [&](model::StepKind kind) {
    return [&outline, kind](const runtime::CallTimes& run) {
      std::vector<Seconds> calls;
      for (plan::OperationId id = 0; id < outline.steps.size(); ++id) {
        const model::Step& step = outline.steps[id];
        const bool may_be_embedded = kind == model::StepKind::H2D && step.bytes <= 64_KiB;
        if (step.kind == kind && !may_be_embedded)
          calls.push_back(run.operations[id] - step.extra_enqueue);
      }
      return calls;
    };
  };
  return {.enqueue_h2d = usual(of_kind(model::StepKind::H2D)),
          .enqueue_d2h = usual(of_kind(model::StepKind::D2H)),
          .enqueue_launch = usual(of_kind(model::StepKind::Launch)),
          .enqueue_event = usual(std::mem_fn(&runtime::CallTimes::events))};
}

}  // namespace

struct Pipelines::SyntheticProblem {
  struct Run {
    runtime::Executor executor;
    model::Outline outline;
    std::vector<Seconds> enqueue;
    std::vector<Seconds> total;
    std::vector<runtime::CallTimes> calls;
  };

  SyntheticProblem(const Shape& shape, const DeviceShape& device)
      : problem(recipe_of(shape), device), memory(problem.buffers()), launcher(problem.launcher()) {
    problem.fill(memory.host);
    memory.rewrite_inputs();
  }

  void add(const std::vector<strategies::Candidate>& candidates, runtime::StreamPool& streams) {
    const runtime::Context context{launcher, memory, streams};
    runtime::KernelTimer timer{problem, context,
                               strategies::make_plan(Strategy::Explicit, problem)};
    for (const auto& [strategy, plan, used] : candidates) {
      runtime::find_quiet_core();
      const plan::PlanTimes times = timer.time_launches(plan);
      extra_enqueue.push_back(times.front().extra_enqueue);
      for (const plan::Submission submission :
           {plan::Submission::Streams, plan::Submission::Graph}) {
        runs.push_back(
            {{context, plan, submission}, model::outline(problem, plan, times, submission)});
      }
    }
  }

  kernels::Synthetic problem;
  runtime::Workspace memory;
  Launcher launcher;
  std::vector<Run> runs;
  std::vector<Seconds> extra_enqueue;
};

Pipelines::Pipelines(const DeviceShape& shape, const model::Profile& rough) {
  const auto add = [&](const std::vector<Shape>& shapes, const std::vector<Strategy>& strategies,
                       const std::vector<std::size_t>& chunk_counts,
                       std::size_t streams = strategies::PlanOptions{}.streams) {
    for (const Shape& each : shapes) {
      SyntheticProblem& synthetic =
          *problems_.emplace_back(std::make_unique<SyntheticProblem>(each, shape));
      const Volume volume = Volume::of(synthetic.problem.buffers());
      const strategies::PlanOptions options{
          .streams = streams, .pacing = model::choose_pacing(rough.paced_stores, volume)};
      synthetic.add(strategies::make_plans(synthetic.problem, strategies, chunk_counts, options),
                    streams_);
    }
  };
  using enum Strategy;
  add(pipeline_shapes(), {Explicit, Implicit, Streams, Hybrid}, {2, 4, 12, 40});
  add(launch_shapes(), {Implicit, Hybrid}, {1});
  add(mixed_shapes(), {Mixed}, {4, 8, 16, 32});
  add(chain_shapes(), {Streams, Hybrid, Mixed}, {6, 16}, 3);
}

Pipelines::~Pipelines() = default;

void Pipelines::sample() {
  // The runs just after another probe can be slow, so each round has another order.
  std::ranges::shuffle(problems_, random_);
  for (const auto& synthetic : problems_) {
    for (SyntheticProblem::Run& run : synthetic->runs) {
      const runtime::RunTime time = runtime::take_quiet_sample([&] { return run.executor.run(); });
      run.enqueue.push_back(time.enqueue);
      run.total.push_back(time.total);
      if (shows_calls(run.outline)) run.calls.push_back(run.executor.time_calls());
    }
  }
}

std::vector<TimedPipeline> Pipelines::trials() const {
  // They all launch one kernel, and one plan's samples of its call can be far off.
  std::vector<Seconds> samples;
  for (const auto& synthetic : problems_)
    std::ranges::copy(synthetic->extra_enqueue, std::back_inserter(samples));
  const Seconds extra_enqueue = plan::Spread::of(samples).median;

  std::vector<TimedPipeline> all;
  for (const auto& synthetic : problems_) {
    for (const SyntheticProblem::Run& run : synthetic->runs) {
      TimedPipeline trial{run.outline, plan::Spread::of(run.enqueue).median,
                          plan::Spread::of(run.total).median};
      for (model::Step& step : trial.outline.steps) {
        if (step.kind == model::StepKind::Launch) step.extra_enqueue = extra_enqueue;
      }
      trial.calls = usual_calls(trial.outline, run.calls);
      all.push_back(std::move(trial));
    }
  }
  return all;
}

void Pipelines::report(model::Profile& profile) const {
  const std::vector<TimedPipeline> all = trials();
  profile = fit_overheads(fit_overheads(profile, all, plan::Submission::Streams), all,
                          plan::Submission::Graph);
  profile.trial_errors = fit_trial_errors(profile, all);
}

}  // namespace overlap::calibrate
