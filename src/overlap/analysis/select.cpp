#include "overlap/analysis/select.hpp"

#include <cmath>

#include <fmt/format.h>

#include "overlap/analysis/placement.hpp"

namespace overlap {
namespace {

constexpr Bytes max_bench_size = 256_MB;

void require_time(std::optional<Seconds> time, std::string_view what) {
  if (!time || (std::isfinite(time->count()) && *time >= Seconds{})) return;
  throw InputError(fmt::format("{} must be finite, and not negative", what));
}

Site load(const Target& target) {
  require_time(target.link_latency, "its link's latency");
  Site site{target.name, parse_profile(read_document(target.profile, max_profile_size))};
  for (const std::filesystem::path& bench : target.benches) {
    site.add_history(parse_bench(read_document(bench, max_bench_size), BenchDetail::Problems));
  }
  if (target.link_rate) {
    if (!(*target.link_rate >= Rate{1})) throw InputError("its link's rate must be 1 B/s or more");
    site.network = {*target.link_rate, target.link_latency};
  } else if (target.link_latency > Seconds{}) {
    throw InputError("its link has a latency but no rate");
  }
  return site;
}

RankedTarget to_public(const Standing& standing) {
  RankedTarget ranked{.name = standing.target,
                      .predicted = standing.time,
                      .low = standing.low,
                      .high = standing.high,
                      .caveat = standing.doubt.value_or("")};
  if (!standing.plans.empty()) {
    ranked.strategy = standing.plans.front().strategy;
    ranked.chunks = standing.plans.front().chunks;
  }
  return ranked;
}

}  // namespace

std::vector<RankedTarget> select(const Workload& workload, const std::string& name,
                                 const std::vector<Target>& targets, const SelectOptions& options) {
  if (targets.empty()) throw InputError("there is no target to choose");
  require_time(options.cpu_time, "the CPU's time");
  require_time(options.kernel_time, "the kernel's time");
  Task task = fixed_task(name, workload);
  if (task.asked.work == 0 || workload.split(1).empty()) throw InputError("the workload is empty");
  task.fallback = options.kernel_time;

  Contest contest{.cpu_time = options.cpu_time};
  for (const Target& target : targets) {
    try {
      contest.sites.push_back(load(target));
    } catch (const InputError& error) {
      throw InputError(fmt::format("target '{}': {}", target.name, error.what()));
    }
  }
  const Placement placement = place(task, task.asked, contest);
  if (!placement.unranked.empty()) {
    throw InputError(fmt::format("target '{}' has no run of '{}', and no kernel time is given",
                                 placement.unranked.front(), name));
  }
  std::vector<RankedTarget> ranked;
  ranked.reserve(placement.ranked.size());
  for (const Standing& standing : placement.ranked) ranked.push_back(to_public(standing));
  return ranked;
}

}  // namespace overlap
