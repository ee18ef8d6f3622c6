#include "overlap/analysis/placement.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "overlap/analysis/history.hpp"

namespace overlap {
namespace {

void require_distinct_names(const Contest& contest) {
  std::set<std::string_view> names;
  if (contest.cpu_time) names.insert(cpu_name);
  for (const Site& site : contest.sites) {
    if (names.insert(site.name).second) continue;
    throw InputError(fmt::format("two targets are called '{}'; give one another name", site.name));
  }
}

std::vector<History::Run> runs_of(const Task& task, const Site& site) {
  std::vector<History::Run> runs;
  for (const ProblemRecord& problem : site.history) {
    if (const auto work = task.work_of(problem)) {
      runs.push_back({*work, problem.kernel_time, problem.size});
    }
  }
  return runs;
}

Seconds in_proportion(Seconds as_asked, const Task& task, const Instance& instance) {
  return as_asked * (instance.work / task.asked.work);
}

std::optional<Standing> stand(const Task& task, const Instance& instance, const Site& site,
                              Question question) {
  Standing standing{site.name};
  if (const std::vector<History::Run> runs = runs_of(task, site); !runs.empty()) {
    const History history{runs};
    standing.kernel_time = history.time_at(instance.work);
    standing.basis = history.basis_for(instance.work);
    standing.doubt = history.doubt_at(instance.work);
  } else if (task.fallback) {
    standing.kernel_time = in_proportion(*task.fallback, task, instance);
    standing.basis = "assumed, as given";
    standing.doubt = "it has no run of this kernel, so the time given is assumed";
  } else {
    return std::nullopt;
  }

  question.network = site.network;
  standing.plans = rank(site.bus.profile, *instance.make(site.bus.origin.machine.shape),
                        standing.kernel_time, question);
  if (standing.plans.empty()) {
    throw InputError("those strategies map host memory, and no buffer is pinned or registered");
  }
  const Prediction& best = standing.plans.front();
  standing.time = best.time;
  standing.low = best.low;
  standing.high = best.high;
  return standing;
}

}  // namespace

void Site::add_history(BenchRecord bench) {
  if (bench.origin.machine.gpu != bus.origin.machine.gpu) {
    throw InputError(fmt::format("the profile is of '{}', but a bench ran on '{}'",
                                 bus.origin.machine.gpu, bench.origin.machine.gpu));
  }
  std::ranges::move(bench.problems, std::back_inserter(history));
}

Placement place(const Task& task, const Instance& instance, const Contest& contest) {
  require_distinct_names(contest);
  Placement placement;
  for (const Site& site : contest.sites) {
    if (auto standing = stand(task, instance, site, contest.question)) {
      placement.ranked.push_back(std::move(*standing));
    } else {
      placement.unranked.push_back(site.name);
    }
  }
  if (placement.ranked.empty()) {
    throw InputError(fmt::format(
        "no target's history has a run of '{}'; bench it there, or give a kernel time to assume",
        task.name));
  }
  if (contest.cpu_time) {
    const Seconds time = in_proportion(*contest.cpu_time, task, instance);
    placement.ranked.push_back({std::string{cpu_name}, time, time, time, {}, time, "as given"});
  }
  std::ranges::stable_sort(placement.ranked, {}, &Standing::time);
  return placement;
}

}  // namespace overlap
