#include "model/outline.hpp"

#include <algorithm>
#include <functional>

#include "model/concurrency.hpp"

namespace overlap::model {
namespace {

/// A launch's work. Unless it says, that follows all that it loads and stores.
double work_of(const Footprint& footprint) {
  if (footprint.guess) return std::max(1.0, footprint.guess->work);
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

/// The launches of one task on one device.
struct Group {
  std::vector<plan::OperationId> ids;
  std::vector<TimedLaunch> launches;
  bool paced = false;  // any of them
};

/// Sets what each launch fills of the GPU, from the time that they took concurrently.
void mark_shares(Group group, Seconds together, std::vector<Step>& steps) {
  const auto& launches = group.launches;
  const bool one_stream = std::ranges::adjacent_find(launches, std::not_equal_to{},
                                                     &TimedLaunch::stream) == launches.end();
  if (one_stream) return;
  // A pace that launches share holds the others back as a full GPU would, whatever their bytes.
  if (group.paced) {
    for (TimedLaunch& launch : group.launches) launch.work = std::max(1e-12, launch.alone.count());
  }
  const std::vector<double> shares = infer_shares(launches, together);
  for (std::size_t i = 0; i < shares.size(); ++i)
    steps[group.ids[i]].share = std::max(least_share, shares[i]);
}

Step copy_step(const Buffer& buffer, const plan::Copy& copy) {
  // A memset is priced as the least of copies.
  if (buffer.writes == Writes::Accumulated && copy.direction == plan::BusDirection::H2D)
    return {{}, StepKind::H2D, 1_B, 1};
  const bool one_run = buffer.is_one_run(copy.region);
  return {{},
          copy.direction == plan::BusDirection::H2D ? StepKind::H2D : StepKind::D2H,
          one_run ? buffer.run_length(copy.region) : copy.region.size(),
          one_run ? 1 : copy.region.rows.size(),
          buffer.memory == Memory::Device ? Memory::Pinned : buffer.memory};
}

Step launch_step(const Launch& launch, const Footprint& footprint, BufferSet on_device) {
  Step step;
  step.loads = mapped_traffic(footprint.reads, launch.mapped & ~on_device);
  step.stores = mapped_traffic(footprint.writes, launch.mapped & ~on_device);
  if (!launch.paced() && (step.loads || step.stores)) {
    step.probed = footprint.probed;
    step.waves = footprint.rounds;
    step.high_occupancy = footprint.crowded;
  }
  if (step.loads) {
    step.loads.gathers += footprint.short_loads;
    step.round_trips = footprint.round_trips;
  }
  return step;
}

}  // namespace

Volume Outline::traffic() const {
  Volume total;
  for (const Step& step : steps) {
    (step.kind == StepKind::H2D ? total.in : total.out) += step.bytes;
    total.in += step.loads.bytes();
    total.out += step.stores.bytes();
  }
  return total;
}

Volume Outline::cache_footprint() const {
  const Volume all = traffic();
  if (!working_set || working_set >= all.in + all.out) return all;
  const Bytes in{static_cast<std::size_t>(all.in.real() * (working_set / (all.in + all.out)))};
  return {in, Bytes{working_set.count() - in.count()}};
}

std::size_t Outline::gpus() const {
  return steps.empty() ? 1 : std::ranges::max(steps, {}, &Step::gpu).gpu + 1;
}

std::vector<Seconds> Outline::finishes(std::span<const plan::Interval> ran) const {
  std::vector<Seconds> times;
  for (std::size_t id = 0; id < steps.size(); ++id) {
    times.resize(std::max(times.size(), steps[id].task + 1));
    times[steps[id].task] = std::max(times[steps[id].task], ran[id].end);
  }
  return times;
}

Outline outline(const Workload& workload, const plan::Plan& plan, const plan::PlanTimes& times,
                plan::Submission submission, std::span<const int> gpus) {
  Outline result{submission};
  result.steps.reserve(plan.operations.size());
  const BufferSet on_device = plan::never_crossing(workload.buffers());
  std::vector<Group> groups(times.size());
  for (const plan::Operation& operation : plan.operations) {
    Step step;
    if (const plan::Copy* copy = std::get_if<plan::Copy>(&operation.action)) {
      step = copy_step(workload.buffers()[copy->buffer], *copy);
    } else {
      const auto& launch = std::get<Launch>(operation.action);
      const Footprint footprint = workload.footprint(launch);
      const plan::KernelTimes& timed = times.at(plan.group_of(operation));
      Group& group = groups[plan.group_of(operation)];
      step = launch_step(launch, footprint, on_device);
      step.alone = timed.each.at(group.ids.size());
      step.extra_enqueue = timed.extra_enqueue;
      if (operation.on_host) step.share = least_share;
      group.ids.push_back(result.steps.size());
      group.launches.push_back({operation.stream, step.alone, work_of(footprint)});
      group.paced |= launch.paced();
    }
    static_cast<plan::Ordering&>(step) = operation;
    step.task = operation.task;
    step.gpu = gpus.empty() ? operation.device
                            : std::ranges::find(gpus, gpus[operation.device]) - gpus.begin();
    result.steps.push_back(std::move(step));
  }

  for (std::size_t index = 0; index < groups.size(); ++index) {
    mark_shares(std::move(groups[index]), times[index].together, result.steps);
  }
  return result;
}

plan::PlanTimes share_out(const Workload& workload, const plan::Plan& plan,
                          const TaskTimes& tasks) {
  struct Part {
    const plan::Operation* operation;
    double work;
    Seconds paced;
  };
  std::vector<Part> parts;
  const BufferSet on_device = plan::never_crossing(workload.buffers());
  std::vector<double> task_work(workload.tasks());
  for (const plan::Operation& operation : plan.operations) {
    const Launch* launch = std::get_if<Launch>(&operation.action);
    if (launch == nullptr) continue;
    const Footprint footprint = workload.footprint(*launch);
    const Bytes stores = mapped_traffic(footprint.writes, launch->mapped & ~on_device).bytes();
    parts.push_back(
        {&operation, work_of(footprint), launch->paced() ? stores / launch->pace : Seconds{}});
    task_work[operation.task] += parts.back().work;
  }
  plan::PlanTimes times(workload.tasks() * plan.devices);
  for (const auto& [operation, work, paced] : parts) {
    const bool scaled = !tasks.slowness.empty() && !operation->on_host;
    const Seconds whole =
        tasks.each.at(operation->task) * (scaled ? tasks.slowness.at(operation->device) : 1);
    plan::KernelTimes& group = times[plan.group_of(*operation)];
    group.each.push_back(std::max(whole * (work / task_work[operation->task]), paced));
    group.together += group.each.back();
  }
  return times;
}

}  // namespace overlap::model
