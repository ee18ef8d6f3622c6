#include "overlap/model/outline.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace overlap {
namespace {

/// A launch's work, taken to follow all that it loads and stores.
double work_of(const Footprint& footprint) {
  Bytes touched;
  for (const Access& read : footprint.reads) touched += read.traffic.bytes();
  for (const Access& write : footprint.writes) touched += write.traffic.bytes();
  return std::max(1.0, touched.real());
}

Traffic mapped_traffic(const std::vector<Access>& accesses, BufferSet mapped) {
  Traffic total;
  for (const Access& access : accesses) {
    if (mapped[access.buffer]) total += access.traffic;
  }
  return total;
}

/// What a unit of work costs on a full GPU. Side by side, a launch adds to the total either that
/// cost or, if the streams ran out before the GPU did, its stream's share of its time alone.
Seconds crowded_time_per_work(const KernelTimes& times, const std::vector<double>& work,
                              std::size_t streams) {
  Seconds high = times.together / std::reduce(work.begin(), work.end());
  Seconds low = high / 4;
  for (int halving = 0; halving < 40; ++halving) {
    const Seconds middle = (low + high) / 2;
    Seconds total{};
    for (std::size_t i = 0; i < work.size(); ++i)
      total += std::max(middle * work[i], times.each[i] / streams);
    (total > times.together ? high : low) = middle;
  }
  return high;
}

/// The launches of one task on one device.
struct Group {
  std::vector<OperationId> launches;
  std::vector<double> work;
  std::set<std::size_t> streams;
  bool paced = false;
};

Step copy_step(const Buffer& buffer, const Copy& copy) {
  const bool one_run = buffer.is_one_run(copy.region);
  return {{},
          copy.way == Way::In ? StepKind::CopyIn : StepKind::CopyOut,
          one_run ? buffer.run_length(copy.region) : copy.region.size(),
          one_run ? 1 : copy.region.rows.size(),
          buffer.memory};
}

Step launch_step(const Launch& launch, const Footprint& footprint) {
  Step step;
  step.loads = mapped_traffic(footprint.reads, launch.mapped);
  step.stores = mapped_traffic(footprint.writes, launch.mapped);
  if (!launch.paced() && (step.loads || step.stores)) {
    step.rounds = footprint.rounds;
    step.crowded = footprint.crowded;
  }
  if (step.loads) step.round_trips = footprint.round_trips;
  return step;
}

}  // namespace

Volume Outline::traffic() const {
  Volume total;
  for (const Step& step : steps) {
    (step.kind == StepKind::CopyIn ? total.in : total.out) += step.bytes;
    total.in += step.loads.bytes();
    total.out += step.stores.bytes();
  }
  return total;
}

std::size_t Outline::gpus() const {
  return steps.empty() ? 1 : std::ranges::max(steps, {}, &Step::gpu).gpu + 1;
}

std::vector<Seconds> Outline::finishes(std::span<const Interval> ran) const {
  std::vector<Seconds> times;
  for (std::size_t id = 0; id < steps.size(); ++id) {
    times.resize(std::max(times.size(), steps[id].task + 1));
    times[steps[id].task] = std::max(times[steps[id].task], ran[id].end);
  }
  return times;
}

Outline outline(const Workload& workload, const Plan& plan, const PlanTimes& times,
                Submission submission, std::span<const int> gpus) {
  Outline result{submission, {}};
  result.steps.reserve(plan.operations.size());
  std::vector<Group> groups(times.size());
  for (const Operation& operation : plan.operations) {
    Step step;
    if (const Copy* copy = std::get_if<Copy>(&operation.action)) {
      step = copy_step(workload.buffers()[copy->buffer], *copy);
    } else {
      const auto& launch = std::get<Launch>(operation.action);
      const Footprint footprint = workload.footprint(launch);
      const KernelTimes& timed = times.at(plan.group_of(operation));
      Group& group = groups[plan.group_of(operation)];
      step = launch_step(launch, footprint);
      step.alone = timed.each.at(group.work.size());
      step.extra_enqueue = timed.extra_enqueue;
      if (operation.on_host) step.share = least_share;
      group.launches.push_back(result.steps.size());
      group.work.push_back(work_of(footprint));
      group.streams.insert(operation.stream);
      group.paced |= launch.paced();
    }
    static_cast<Ordering&>(step) = operation;
    step.task = operation.task;
    step.gpu = gpus.empty() ? operation.device
                            : std::ranges::find(gpus, gpus[operation.device]) - gpus.begin();
    result.steps.push_back(std::move(step));
  }

  for (std::size_t index = 0; index < groups.size(); ++index) {
    auto& [launches, work, streams, paced] = groups[index];
    if (streams.size() < 2) continue;
    // A pace that launches share holds the others back as a full GPU would, whatever their bytes.
    if (paced) std::ranges::transform(times[index].each, work.begin(), &Seconds::count);
    const Seconds per_work = crowded_time_per_work(times[index], work, streams.size());
    for (std::size_t i = 0; i < launches.size(); ++i) {
      Step& step = result.steps[launches[i]];
      if (per_work * work[i] < step.alone) step.share = per_work * work[i] / step.alone;
    }
  }
  return result;
}

PlanTimes share_out(const Workload& workload, const Plan& plan, const TaskTimes& tasks) {
  struct Part {
    const Operation* operation;
    double work;
    Seconds paced;
  };
  std::vector<Part> parts;
  std::vector<double> task_work(workload.tasks());
  for (const Operation& operation : plan.operations) {
    const Launch* launch = std::get_if<Launch>(&operation.action);
    if (launch == nullptr) continue;
    const Footprint footprint = workload.footprint(*launch);
    const Bytes stores = mapped_traffic(footprint.writes, launch->mapped).bytes();
    parts.push_back(
        {&operation, work_of(footprint), launch->paced() ? stores / launch->pace : Seconds{}});
    task_work[operation.task] += parts.back().work;
  }
  PlanTimes times(workload.tasks() * plan.devices);
  for (const auto& [operation, work, paced] : parts) {
    const bool scaled = !tasks.slowness.empty() && !operation->on_host;
    const Seconds whole =
        tasks.each.at(operation->task) * (scaled ? tasks.slowness.at(operation->device) : 1);
    KernelTimes& group = times[plan.group_of(*operation)];
    group.each.push_back(std::max(whole * (work / task_work[operation->task]), paced));
    group.together += group.each.back();
  }
  return times;
}

}  // namespace overlap
