#include "overlap/model/bus.hpp"

#include <algorithm>
#include <cmath>

namespace overlap {

Bus::Bus(const Profile& profile, Volume volume, Bytes in_place)
    : profile_(profile),
      duplex_(profile.kept_in_duplex(volume, in_place)),
      misaligned_(profile.misaligned_at(volume)),
      read_back_(profile.read_back_gain(volume, in_place)) {
  duplex_.in /= read_back_;  // or the cache would count twice

  for (const Path path : path_names.values()) {
    by_size_[path] = profile.rate_by_size(path);
    const Bytes own = way_of(path) == Way::In ? volume.in : volume.out;
    alone_[path] = Rate{by_size_[path].at(log_of(own))};
  }

  // Against the widest rows rather than a plain copy, which was measured at another size.
  for (const auto& [row, in, out] : profile.pitched_copies) {
    const PitchedPoint& widest = profile.pitched_copies.back();
    pitched_in_.add(log_of(row), std::min(1.0, in / widest.in));
    pitched_out_.add(log_of(row), std::min(1.0, out / widest.out));
  }

  mix_cost_.add(0, 1);
  mix_cost_.add(1, 1);
  for (const auto [in, out] : profile.mapped_mixes) {
    const double loads = in / profile.alone(Path::MappedRead);
    const double stores = out / profile.alone(Path::MappedWrite);
    mix_cost_.add(loads / (loads + stores), 1 / (loads + stores));
  }

  copy_beside_stores_.add(0, 1);
  stores_beside_copy_.add(0, 1);
  for (const auto& [offered, achieved] : profile.paced_stores) {
    const Rate most = profile.alone(Path::MappedWrite);
    copy_beside_stores_.add(offered / most,
                            std::min(1.0, achieved.in / profile.alone(Path::CopyIn)));
    stores_beside_copy_.add(offered / most, std::min(1.0, achieved.out / std::min(offered, most)));
  }
  copy_beside_stores_.add(most_pressure, profile_.kept(Path::CopyIn, Path::MappedWrite));
  stores_beside_copy_.add(most_pressure, profile_.kept(Path::MappedWrite, Path::CopyIn));
}

Path Bus::path_of(const Step& copy) {
  const bool inbound = copy.kind == StepKind::CopyIn;
  if (copy.memory == Memory::Pageable) return inbound ? Path::PageableIn : Path::PageableOut;
  if (copy.memory == Memory::Staged) return inbound ? Path::StagedIn : Path::StagedOut;
  return inbound ? Path::CopyIn : Path::CopyOut;
}

Seconds Bus::copy_time(const Step& copy) const {
  const Curve& pitched = copy.kind == StepKind::CopyIn ? pitched_in_ : pitched_out_;
  const double left = copy.rows > 1 ? pitched.at(log_of(copy.bytes / copy.rows)) : 1;
  // A large volume outgrows the host's cache, and a short copy does not reach its full speed.
  const Path path = path_of(copy);
  const Rate by_size{by_size_[path].at(log_of(copy.bytes))};
  const double gain = path == Path::CopyIn ? read_back_ : 1;
  return copy.bytes / (std::min(alone_[path], by_size) * left * gain);
}

Seconds Bus::mapped_time(const Traffic& traffic, Path path) const {
  const Seconds gathers{static_cast<double>(traffic.gathers) / profile_.gathers_per_second};
  if (path == Path::MappedRead) {
    return gathers + traffic.aligned / (alone_[path] * read_back_) +
           traffic.misaligned / misaligned_.in;
  }
  const Bytes runs = traffic.aligned + traffic.misaligned;
  const double slow = profile_.misaligned_share(traffic);
  return gathers + runs / alone_[path] * (1 - slow) + runs / misaligned_.out * slow;
}

Seconds Bus::mixed_time(Seconds loads, Seconds stores) const {
  const Seconds sum = loads + stores;
  return sum > Seconds{} ? std::max({loads, stores, sum * mix_cost_.at(loads / sum)}) : sum;
}

/// The least share of its rate that stores leave to a copy in. It has only so many requests under
/// way, and each waits behind their queue, which on average is half of the backlog.
double Bus::copy_behind(Seconds backlog) const {
  constexpr double nearly_full = 0.9;  // the most stores that build no queue
  const Seconds longest = profile_.paths[Path::MappedWrite].queueing;
  const double starved = profile_.kept(Path::CopyIn, Path::MappedWrite);
  const double by_queue = backlog / 2 < longest ? starved * (longest / (backlog / 2)) : starved;
  return std::min(by_queue, copy_beside_stores_.at(nearly_full));
}

/// Stores cannot press harder than the loads that feed them allow. A copy in slows those, unless
/// a known backlog of stores starves it.
double Bus::offered_stores(const Demand& demand) const {
  double most_loads = demand.inbound ? profile_.kept(Path::MappedRead, *demand.inbound) : 1;
  if (demand.inbound == Path::CopyIn && demand.backlog < never) {
    most_loads = std::max(most_loads, 1 - copy_behind(demand.backlog));
  }
  const double stores = demand.stores + (demand.inbound == Path::CopyIn ? demand.misalignment : 0);
  return stores / std::max(1.0, demand.loads / most_loads);
}

Seconds Bus::queueing(const Demand& demand) const {
  // A kernel builds a long queue only by offering more than its path can carry.
  const auto behind = [&](Path path, double load) {
    return profile_.paths[path].queueing * std::clamp(load - 1, 0.0, 1.0);
  };
  const double stores = offered_stores(demand);
  Seconds time = behind(Path::MappedRead, demand.loads) +
                 std::min(behind(Path::MappedWrite, stores), demand.backlog) +
                 profile_.paced_queueing * std::min(1.0, stores);
  if (demand.inbound) time += profile_.paths[*demand.inbound].queueing;
  if (demand.outbound) time += profile_.paths[*demand.outbound].queueing;
  return time;
}

Grant Bus::grant(const Demand& demand, Neighbours neighbours) const {
  Grant grant = grant_on_own_link(demand);
  const auto [gpus, kept_in, kept_out] = profile_.shared_link;
  if (gpus == 1) return grant;
  // What all of them carried together is the most that any of them can.
  const auto left = [count = static_cast<double>(gpus)](double kept, double others) {
    return std::min(1.0, std::max(1.0, kept * count) / (1 + std::min(others, count - 1)));
  };
  const double in = left(kept_in, neighbours.inbound);
  const double out = left(kept_out, neighbours.outbound);
  grant.inbound *= in;
  grant.outbound *= out;
  grant.kernels *= std::min(demand.loads > 0 ? in : 1, demand.stores > 0 ? out : 1);
  return grant;
}

Grant Bus::grant_on_own_link(const Demand& demand) const {
  Grant grant{.queueing = queueing(demand)};
  if (demand.inbound == Path::CopyIn && demand.outbound == Path::CopyOut) {
    grant.inbound = duplex_.in;
    grant.outbound = duplex_.out;
  } else if (demand.inbound && demand.outbound) {
    grant.inbound = profile_.kept(*demand.inbound, *demand.outbound);
    grant.outbound = profile_.kept(*demand.outbound, *demand.inbound);
  }
  const double mapped = demand.loads + demand.stores;
  if (mapped == 0) return grant;

  // First what the kernels would get with no copy about, then what they and each copy cost each
  // other. A pair that was measured only at full load is scaled by the load.
  const double solo = std::min(1.0, 1 / (mapped * mix_cost_.at(demand.loads / mapped)));
  double slowest = 1;
  const auto contend = [&](Path copy, Path kernel, double load, double& copy_speed) {
    if (load == 0) return;
    copy_speed *= std::lerp(1.0, profile_.kept(copy, kernel), std::min(1.0, load));
    slowest = std::min(slowest, profile_.kept(kernel, copy) / load);
  };
  if (demand.inbound) {
    contend(*demand.inbound, Path::MappedRead, solo * demand.loads, grant.inbound);
    if (*demand.inbound != Path::CopyIn) {
      contend(*demand.inbound, Path::MappedWrite, solo * demand.stores, grant.inbound);
    } else {
      const double offered = offered_stores(demand);
      grant.inbound *= std::max(copy_beside_stores_.at(offered), copy_behind(demand.backlog));
      slowest = std::min(slowest, stores_beside_copy_.at(offered));
    }
  }
  if (demand.outbound) {
    contend(*demand.outbound, Path::MappedRead, solo * demand.loads, grant.outbound);
    contend(*demand.outbound, Path::MappedWrite, solo * demand.stores, grant.outbound);
  }
  grant.kernels = solo * slowest;
  return grant;
}

}  // namespace overlap
