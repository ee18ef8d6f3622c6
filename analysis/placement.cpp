#include "analysis/placement.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "analysis/history.hpp"

namespace overlap::analysis {
namespace {

void require_distinct_names(const Alternatives& alternatives) {
  std::set<std::string_view> names;
  if (alternatives.cpu_time) names.insert(cpu_name);
  for (const GpuTarget& gpu_target : alternatives.gpus) {
    if (names.insert(gpu_target.name).second) continue;
    throw InputError(
        fmt::format("two targets are called '{}'; give one another name", gpu_target.name));
  }
}

std::vector<History::Run> runs_of(const Task& task, const GpuTarget& gpu_target) {
  std::vector<History::Run> runs;
  for (const formats::ProblemRecord& problem : gpu_target.history) {
    if (const auto work = task.work_of(problem)) {
      runs.push_back({*work, problem.kernel_time, problem.size});
    }
  }
  return runs;
}

Seconds in_proportion(Seconds as_asked, const Task& task, const Instance& instance) {
  return as_asked * (instance.work / task.asked.work);
}

std::optional<TargetTime> stand(const Task& task, const Instance& instance,
                                const GpuTarget& gpu_target, model::Question question) {
  TargetTime ranked_target{gpu_target.name};
  if (const std::vector<History::Run> runs = runs_of(task, gpu_target); !runs.empty()) {
    const History history{runs};
    ranked_target.kernel_time = history.time_at(instance.work);
    ranked_target.basis = history.basis_for(instance.work);
    ranked_target.doubt = history.doubt_at(instance.work);
  } else if (task.fallback) {
    ranked_target.kernel_time = in_proportion(*task.fallback, task, instance);
    ranked_target.basis = "assumed, as given";
    ranked_target.doubt = "it has no run of this kernel, so the time given is assumed";
  } else {
    return std::nullopt;
  }

  question.network = gpu_target.network;
  ranked_target.plans =
      model::rank(gpu_target.bus.profile, *instance.make(gpu_target.bus.origin.machine.shape),
                  ranked_target.kernel_time, question);
  if (ranked_target.plans.empty()) {
    throw InputError("those strategies map host memory, and no buffer is pinned or registered");
  }
  const model::Prediction& best = ranked_target.plans.front();
  ranked_target.time = best.time;
  ranked_target.low = best.low;
  ranked_target.high = best.high;
  return ranked_target;
}

}  // namespace

void GpuTarget::add_history(formats::BenchRecord bench) {
  if (bench.origin.machine.gpu != bus.origin.machine.gpu) {
    throw InputError(fmt::format("the profile is of '{}', but a bench ran on '{}'",
                                 bus.origin.machine.gpu, bench.origin.machine.gpu));
  }
  std::ranges::move(bench.problems, std::back_inserter(history));
}

Placement place(const Task& task, const Instance& instance, const Alternatives& alternatives) {
  require_distinct_names(alternatives);
  Placement placement;
  for (const GpuTarget& gpu_target : alternatives.gpus) {
    if (auto ranked_target = stand(task, instance, gpu_target, alternatives.question)) {
      placement.ranked.push_back(std::move(*ranked_target));
    } else {
      placement.unranked.push_back(gpu_target.name);
    }
  }
  if (placement.ranked.empty()) {
    throw InputError(fmt::format(
        "no target's history has a run of '{}'; bench it there, or give a kernel time to assume",
        task.name));
  }
  if (alternatives.cpu_time) {
    const Seconds time = in_proportion(*alternatives.cpu_time, task, instance);
    placement.ranked.push_back({std::string{cpu_name}, time, time, time, {}, time, "as given"});
  }
  std::ranges::stable_sort(placement.ranked, {}, &TargetTime::time);
  return placement;
}

}  // namespace overlap::analysis
