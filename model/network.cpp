#include "model/network.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "model/assumed.hpp"
#include "plan/transfers.hpp"

namespace overlap::model {
namespace {

/// How many bytes of one message would take as long as this region.
Bytes as_contiguous(const Network& network, Rate rate, const Buffer& buffer, Region region) {
  double bytes = region.size().real();
  double messages = 1;
  if (!buffer.is_one_run(region)) {
    if (Bytes{region.bytes.size()} < Network::long_row)
      bytes /= network.pitched;
    else
      messages = static_cast<double>(region.rows.size());
  }
  return Bytes{static_cast<std::size_t>(bytes + messages * network.per_message.count() *
                                                    rate.bytes_per_second)};
}

/// A copy on the network for each operation that has transfers that way.
std::map<plan::OperationId, Step> network_steps(const Network& network, const Workload& workload,
                                                const plan::Plan& plan, const Outline& outline,
                                                StepKind kind) {
  const bool h2d = kind == StepKind::H2D;
  const Rate rate = h2d ? network.alone.h2d : network.alone.d2h;
  Step empty{{plan::Dependencies::of(outline.steps).streams + (h2d ? 0 : 1)}, kind};
  empty.gpu = outline.gpus();
  empty.not_before = network.latency;
  empty.is_on_network = true;
  std::map<plan::OperationId, Step> steps;
  for (const auto& [id, buffer, region] : plan::transfers_of(
           workload, plan, h2d ? plan::BusDirection::H2D : plan::BusDirection::D2H)) {
    steps.try_emplace(id, empty).first->second.bytes +=
        as_contiguous(network, rate, workload.buffers()[buffer], region);
  }
  return steps;
}

}  // namespace

Seconds Network::floor_time(Volume volume) const {
  const Seconds in_turn = volume.in / alone.h2d + volume.out / alone.d2h;
  const Seconds both = std::min(volume.in / at_once.h2d, volume.out / at_once.d2h);
  return std::min(in_turn,
                  in_turn + both * (1 - at_once.h2d / alone.h2d - at_once.d2h / alone.d2h));
}

Timeline simulate_behind(const Network& network, std::span<const Profile> profiles,
                         const Workload& workload, const plan::Plan& plan, const Outline& outline) {
  std::vector<Profile> buses{profiles.begin(), profiles.end()};
  buses.resize(outline.gpus(), profiles.back());
  for (Profile& bus : buses) bus.shared_link = {};
  buses.push_back(assume_profile({network.alone.h2d, network.alone.d2h, network.at_once.h2d,
                                  network.at_once.d2h})
                      .profile);

  // The inputs come first, since their sender waits for no call of the GPU's host.
  Outline all{outline.submission};
  std::map<plan::OperationId, plan::OperationId> arrivals;
  for (auto& [id, step] : network_steps(network, workload, plan, outline, StepKind::H2D)) {
    arrivals[id] = all.steps.size();
    all.steps.push_back(std::move(step));
  }
  auto results = network_steps(network, workload, plan, outline, StepKind::D2H);
  std::vector<plan::OperationId> places;
  for (plan::OperationId id = 0; id < outline.steps.size(); ++id) {
    places.push_back(all.steps.size());
    Step& step = all.steps.emplace_back(outline.steps[id]);
    for (plan::OperationId& awaited : step.waits) awaited = places[awaited];
    if (arrivals.contains(id)) step.waits.push_back(arrivals[id]);
    if (results.contains(id)) all.steps.emplace_back(std::move(results[id])).waits = {places[id]};
  }

  Timeline timeline = simulate(buses, all);
  const Volume carried = all.traffic();
  const Volume on_bus = outline.traffic();
  timeline.usage.network =
      2 * network.latency + network.floor_time({Bytes{carried.in.count() - on_bus.in.count()},
                                                Bytes{carried.out.count() - on_bus.out.count()}});
  timeline.total += network.latency;
  for (plan::OperationId id = 0; id < places.size(); ++id)
    timeline.steps[id] = timeline.steps[places[id]];
  timeline.steps.resize(places.size());
  return timeline;
}

}  // namespace overlap::model
