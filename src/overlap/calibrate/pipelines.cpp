#include "overlap/calibrate/pipelines.hpp"

#include <array>
#include <utility>

#include "overlap/kernels/synthetic/synthetic.hpp"
#include "overlap/model/pacing.hpp"
#include "overlap/runtime/kernel_timer.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap {
namespace {

constexpr std::array strategies{Strategy::Explicit, Strategy::Implicit, Strategy::Streams,
                                Strategy::Hybrid};
constexpr std::array<std::size_t, 4> chunk_counts{2, 4, 16, 48};

struct Shape {
  std::size_t tiles;
  std::size_t inputs;  // arrays of 1 KiB a tile
  std::size_t outputs;
  std::uint32_t spins;
  bool paced;
  std::size_t output_words = Synthetic::threads;
};

// From 100 kB, where the host sets the pace, to 50 MB, where the bus does. The counts of arrays
// vary so that the cost of a copy can be told from that of a launch. The first six are bound by
// one lane of the device, and show its gaps.
constexpr std::array<Shape, 18> shapes{{{48, 1, 1, 6000, true, 32},
                                        {384, 1, 1, 5000, true, 32},
                                        {6144, 2, 1, 0, false, 32},
                                        {12288, 2, 1, 0, false, 32},
                                        {768, 1, 1, 0, false, 4096},
                                        {1536, 1, 2, 0, true, 2048},
                                        {48, 1, 1, 0, false},
                                        {96, 4, 1, 0, true},
                                        {96, 1, 3, 4000, false},
                                        {768, 1, 1, 0, true},
                                        {768, 3, 1, 2000, false},
                                        {1536, 2, 2, 0, false},
                                        {3072, 1, 1, 2000, true},
                                        {3072, 4, 1, 0, false},
                                        {3072, 2, 3, 0, true},
                                        {6144, 2, 1, 0, true},
                                        {6144, 1, 1, 6000, false},
                                        {12288, 2, 2, 0, true}}};

Synthetic::Recipe recipe_of(const Shape& shape) {
  Synthetic::Recipe recipe{shape.tiles, {}, shape.spins};
  recipe.arrays.resize(shape.inputs, {Direction::In, Synthetic::threads});
  recipe.arrays.resize(shape.inputs + shape.outputs, {Direction::Out, shape.output_words});
  return recipe;
}

}  // namespace

struct Pipelines::Subject {
  struct Run {
    Executor executor;
    Outline outline;
    std::vector<Seconds> enqueue;
    std::vector<Seconds> total;
  };

  Subject(const Shape& shape, const DeviceShape& device, const Profile& rough, StreamPool& streams)
      : problem(recipe_of(shape), device), memory(problem.buffers()), launcher(problem.launcher()) {
    problem.fill(memory.host);
    memory.copy_whole(Way::In);
    const Stage stage{launcher, memory, streams};
    PlanOptions options;
    if (shape.paced)
      options.pacing = choose_pacing(rough.paced_stores, Volume::of(problem.buffers()));
    for (const auto& [strategy, plan, used] :
         make_plans(problem, strategies, chunk_counts, options)) {
      const PlanTimes times = time_launches(stage, plan);
      for (const Submission submission : {Submission::Streams, Submission::Graph}) {
        runs.push_back({{stage, plan, submission}, outline(problem, plan, times, submission)});
      }
    }
  }

  Synthetic problem;
  Workspace memory;
  Launcher launcher;
  std::vector<Run> runs;
};

Pipelines::Pipelines(const DeviceShape& shape, const Profile& rough) {
  for (const Shape& each : shapes) {
    subjects_.push_back(std::make_unique<Subject>(each, shape, rough, streams_));
  }
}

Pipelines::~Pipelines() = default;

void Pipelines::sample() {
  for (const auto& subject : subjects_) {
    for (Subject::Run& run : subject->runs) {
      const RunTime time = take_sample([&] { return run.executor.run(); });
      run.enqueue.push_back(time.enqueue);
      run.total.push_back(time.total);
    }
  }
}

std::vector<Trial> Pipelines::trials() const {
  std::vector<Trial> all;
  for (const auto& subject : subjects_) {
    for (const Subject::Run& run : subject->runs) {
      all.push_back({run.outline, Spread::of(run.enqueue).median, Spread::of(run.total).median});
    }
  }
  return all;
}

void Pipelines::report(Profile& profile) const {
  const std::vector<Trial> all = trials();
  profile = fit_overheads(fit_overheads(profile, all, Submission::Streams), all, Submission::Graph);
  profile.margins = fit_margins(profile, all);
}

}  // namespace overlap
