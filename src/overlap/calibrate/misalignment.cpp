#include "overlap/calibrate/misalignment.hpp"

#include <algorithm>
#include <limits>

#include "overlap/calibrate/probe_kernels.hpp"

namespace overlap {
namespace {

/// A block for each tile, as most kernels have.
std::function<void()> by_tile(const Side& side, WordTraffic traffic) {
  return [&side, traffic] {
    move_words(traffic, std::numeric_limits<std::size_t>::max(), side.stream());
  };
}

}  // namespace

Misalignment::Misalignment(const Rig& rig) : Experiments(rig) {
  constexpr Bytes largest = 96_MiB;
  for (const Bytes size : {4_MiB, 10_MiB, 24_MiB, largest}) add_size(size);
  add_sparse_stores(largest);
}

void Misalignment::add_size(Bytes size) {
  const auto& [from, to] = rig();
  add({Path::MappedRead, by_tile(from, {.source = from.pinned(), .loads = size, .ragged = true}),
       [=](Profile& profile, Seconds time) { profile.misaligned.in = size / time; }});
  add({Path::MappedWrite, by_tile(to, {.target = to.pinned(), .stores = size, .ragged = true}),
       [=](Profile& profile, Seconds time) {
         profile.misaligned.out = size / time;
         profile.misaligned_sizes.push_back({size, profile.misaligned.in, profile.misaligned.out});
       }});
}

void Misalignment::add_sparse_stores(Bytes size) {
  const Side& to = rig().second;
  add({Path::MappedWrite, by_tile(to, {.target = to.pinned(), .stores = size}),
       [this](Profile& /*profile*/, Seconds time) { aligned_time_ = time; }});
  add({Path::MappedWrite,
       by_tile(to, {.target = to.pinned(), .stores = size, .skewed = sparse_share}),
       [=, this](Profile& profile, Seconds time) {
         const Seconds whole_cost = size / profile.misaligned.out - aligned_time_;
         if (whole_cost <= Seconds{}) return;
         profile.sparse_misaligned_cost = std::clamp((time - aligned_time_) / whole_cost, 0.0, 1.0);
       }});
}

}  // namespace overlap
