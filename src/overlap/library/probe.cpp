#include "overlap/library/probe.hpp"

#include <algorithm>

#include "overlap/library/located.hpp"
#include "overlap/plan/checker.hpp"
#include "overlap/plan/host_arrays.hpp"
#include "overlap/runtime/kernel_timer.hpp"
#include "overlap/strategies/strategy.hpp"

namespace overlap {
namespace {

bool is_launch(const Operation& operation) {
  return std::holds_alternative<Launch>(operation.action);
}

}  // namespace

void require_safe(const Workload& workload, const Plan& plan) {
  if (const auto hazard = find_hazard(workload, plan)) throw InputError(*hazard);
}

KernelProbe::KernelProbe(const Problem& problem, const Arrays& host, int gpu, Bytes budget,
                         StreamPools& streams)
    : gpu_{gpu}, streams_(streams) {
  if (problem.tasks() == 1) {
    time_first_chunk(problem, host, budget);
  } else {
    trace_tasks(problem, host, budget);
  }
}

std::optional<Stage> KernelProbe::loaded_stage() const {
  return venue_ ? std::optional{venue_->stages().front()} : std::nullopt;
}

/// Of the plan with the fewest chunks that fits.
void KernelProbe::time_first_chunk(const Problem& problem, const Arrays& host, Bytes budget) {
  const std::vector<Candidate> fitting =
      make_plans(problem, std::vector{Strategy::Streams}, chunk_counts_for(problem, budget),
                 {.budget = budget});
  if (fitting.empty() || problem.runs_on_host(0)) return;
  const Plan& plan = fitting.front().plan;
  require_safe(problem, plan);
  const Stage stage = venue_.emplace(problem, host, plan, gpu_, streams_).stages().front();

  Plan opening = plan;
  opening.operations.erase(std::ranges::find_if(opening.operations, is_launch) + 1,
                           opening.operations.end());
  Executor{stage, opening}.run();
  const double share = share_out(problem, plan, Seconds{1}).front().each.front().count();
  times_ = {time_launches(stage, opening).front().together / share};
  if (plan.chunks > 1) venue_.reset();
}

/// A task needs what the earlier ones wrote, so they all run, with stand-ins for what they write.
void KernelProbe::trace_tasks(const Problem& problem, const Arrays& host, Bytes budget) {
  BufferSet written;
  for (const Piece& whole : problem.split(1)) {
    for (const Access& write : problem.footprint({whole}).writes) written.set(write.buffer);
  }
  std::vector<Buffer> buffers{host.buffers.begin(), host.buffers.end()};
  std::vector<std::vector<std::byte>> stand_ins;
  Arrays scratch{buffers, host.addresses};
  for (BufferId id = 0; id < buffers.size(); ++id) {
    if (!written[id]) continue;
    buffers[id].memory = Memory::Staged;
    scratch.addresses[id] = stand_ins.emplace_back(buffers[id].allocation().count()).data();
  }
  const Located relocated{problem, buffers};
  const Plan plan = make_plan(Strategy::Explicit, relocated, {.budget = budget});
  if (plan.device_memory() > budget) return;
  require_safe(relocated, plan);

  const Venue venue{relocated, scratch, plan, gpu_, streams_};
  Executor executor{venue.stages(), plan};
  std::vector<Interval> ran;
  for (int run = 0; run < 2; ++run) {  // the first warms up
    for (BufferId id = 0; id < buffers.size(); ++id) {
      if (written[id] && buffers[id].is_input())
        copy_region(scratch, host, id, buffers[id].whole());
    }
    ran = executor.trace();
  }
  times_.resize(problem.tasks());
  for (OperationId id = 0; id < ran.size(); ++id) {
    const Operation& operation = plan.operations[id];
    if (is_launch(operation)) times_[operation.task] = ran[id].end - ran[id].start;
  }
}

}  // namespace overlap
