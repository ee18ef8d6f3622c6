#include "overlap/calibrate/misalignment.hpp"

#include <algorithm>
#include <memory>

#include "overlap/calibrate/fit.hpp"
#include "overlap/kernels/synthetic/synthetic.hpp"

namespace overlap {
namespace {

constexpr Bytes largest = 96_MiB;
/// Odd, so that tiles start at every place in a line, and far from a whole number of blocks'
/// widths.
constexpr std::size_t ragged_words = 1905;
constexpr std::size_t whole_words = 1792;
constexpr std::size_t sparse_words = 257;
static_assert(sparse_words - 1 == sparse_share * (sparse_words - 1 + whole_words));

struct Mapped {
  Synthetic::Array array;
  std::byte* address;
};

/// Moves `size` bytes of the mapped arrays. A kernel that loads, meets at a barrier and then
/// stores, as most do, stores misaligned words up to a quarter faster than one that only stores.
std::function<void()> synthetic_launch(const Side& side, Bytes size,
                                       std::initializer_list<Mapped> mapped, Rate pace = {}) {
  Synthetic::Recipe recipe{.arrays = {{Direction::In, Synthetic::threads}}, .spins = 128};
  std::vector<std::byte*> addresses{side.device()};
  Bytes tile;
  for (const auto& [array, address] : mapped) {
    recipe.arrays.push_back(array);
    addresses.push_back(address);
    tile += 4_B * array.words;
  }
  recipe.tiles = size.count() / tile.count();
  const auto problem = std::make_shared<Synthetic>(recipe, DeviceShape{});
  return [&side, problem, launcher = problem->launcher(),
          launch = Launch{.piece = problem->split(1).front(), .pace = pace},
          arrays = Arrays{problem->buffers(), addresses}] {
    launcher(launch, arrays, side.stream());
    OVERLAP_CUDA(cudaGetLastError());
  };
}

void store_misaligned(const Side& side, Bytes size, Rate pace) {
  synthetic_launch(side, size, {{{Direction::Out, ragged_words}, side.pinned()}}, pace)();
}

}  // namespace

Misalignment::Misalignment(const Rig& rig) : Experiments(rig) {
  for (const Bytes size : {4_MiB, 10_MiB, 24_MiB, largest}) add_size(size);
  add_sparse_stores(largest);
}

void Misalignment::add_size(Bytes size) {
  const auto& [from, to] = rig();
  add({Path::MappedRead,
       synthetic_launch(from, size, {{{Direction::In, ragged_words}, from.pinned()}}),
       [=](Profile& profile, Seconds time) { profile.misaligned.in = size / time; }});
  add({Path::MappedWrite,
       synthetic_launch(to, size, {{{Direction::Out, ragged_words}, to.pinned()}}),
       [=](Profile& profile, Seconds time) {
         profile.misaligned.out = size / time;
         profile.misaligned_sizes.push_back({size, profile.misaligned.in, profile.misaligned.out});
       }});
}

void Misalignment::add_sparse_stores(Bytes size) {
  const Side& to = rig().second;
  const Mapped whole{{Direction::Out, whole_words}, to.pinned()};
  const Mapped sparse{{Direction::Out, sparse_words}, to.pinned() + size.count()};
  add({Path::MappedWrite, synthetic_launch(to, size, {whole}),
       [this](Profile& /*profile*/, Seconds time) { aligned_time_ = time; }});
  add({Path::MappedWrite, synthetic_launch(to, size, {sparse, whole}),
       [=, this](Profile& profile, Seconds time) {
         const Seconds whole_cost = size / profile.misaligned.out - aligned_time_;
         if (whole_cost <= Seconds{}) return;
         profile.sparse_misaligned_cost = std::clamp((time - aligned_time_) / whole_cost, 0.0, 1.0);
       }});
}

MisalignedPressure::MisalignedPressure(const Rig& rig, const Profile& rough) {
  for (const Bytes size : {10_MiB, largest}) {
    const Rate alone = rough.misaligned_at({.out = size}).out;
    sizes_.emplace_back(
        size, PacedStores{rig, rough.alone(Path::CopyIn), alone, size / alone, store_misaligned});
  }
}

void MisalignedPressure::sample() {
  for (auto& [size, paced] : sizes_) paced.sample();
}

void MisalignedPressure::report(Profile& profile) const {
  for (const auto& [size, paced] : sizes_) {
    const Rate alone = profile.misaligned_at({.out = size}).out;
    profile.misaligned_pressure.push_back(
        {size, fit_misaligned_pressure(profile, paced.points(), alone)});
  }
}

}  // namespace overlap
