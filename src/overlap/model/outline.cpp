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

Outline outline(const Workload& workload, const Plan& plan, const KernelTimes& times,
                Submission submission) {
  Outline result{submission, {}};
  std::set<std::size_t> streams;
  result.steps.reserve(plan.operations.size());
  std::vector<double> work;
  for (const Operation& operation : plan.operations) {
    Step step{{operation.stream, operation.waits}};
    if (const Copy* copy = std::get_if<Copy>(&operation.action)) {
      const Buffer& buffer = workload.buffers()[copy->buffer];
      step.kind = copy->way == Way::In ? StepKind::CopyIn : StepKind::CopyOut;
      const bool one_run = buffer.is_one_run(copy->region);
      step.bytes = one_run ? buffer.run_length(copy->region) : copy->region.size();
      step.rows = one_run ? 1 : copy->region.rows.size();
      step.memory = buffer.memory;
    } else {
      const auto& launch = std::get<Launch>(operation.action);
      const Footprint footprint = workload.footprint(launch);
      step.alone = times.each.at(work.size());
      step.loads = mapped_traffic(footprint.reads, launch.mapped);
      step.stores = mapped_traffic(footprint.writes, launch.mapped);
      step.extra_enqueue = times.extra_enqueue;
      if (!launch.paced() && (step.loads || step.stores)) {
        step.rounds = footprint.rounds;
        step.crowded = footprint.crowded;
      }
      if (step.loads) step.round_trips = footprint.round_trips;
      work.push_back(work_of(footprint));
      streams.insert(operation.stream);
    }
    result.steps.push_back(std::move(step));
  }

  const Seconds per_work = crowded_time_per_work(times, work, streams.size());
  auto launch_work = work.begin();
  for (Step& step : result.steps) {
    if (step.kind != StepKind::Launch) continue;
    const Seconds in_crowd = per_work * *launch_work++;
    if (streams.size() > 1 && in_crowd < step.alone) step.share = in_crowd / step.alone;
  }
  return result;
}

KernelTimes share_out(const Workload& workload, const Plan& plan, Seconds whole) {
  std::vector<double> work;
  std::vector<Seconds> paced;
  for (const Operation& operation : plan.operations) {
    const Launch* launch = std::get_if<Launch>(&operation.action);
    if (launch == nullptr) continue;
    const Footprint footprint = workload.footprint(*launch);
    work.push_back(work_of(footprint));
    paced.push_back(launch->paced()
                        ? mapped_traffic(footprint.writes, launch->mapped).bytes() / launch->pace
                        : Seconds{});
  }
  const Seconds per_work = whole / std::reduce(work.begin(), work.end());
  KernelTimes times;
  for (std::size_t i = 0; i < work.size(); ++i) {
    times.each.push_back(std::max(per_work * work[i], paced[i]));
    times.together += times.each.back();
  }
  return times;
}

}  // namespace overlap
