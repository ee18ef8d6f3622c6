#include "calibrate/misalignment.hpp"

#include <algorithm>
#include <memory>

#include "calibrate/fit.hpp"
#include "kernels/synthetic/synthetic.hpp"

namespace overlap::calibrate {
namespace {

constexpr Bytes largest = 96_MiB;
/// Odd, so that tiles start at every place in a line, and far from a whole number of blocks'
/// widths.
constexpr std::size_t ragged_words = 1905;
constexpr std::size_t whole_words = 1792;
constexpr std::size_t sparse_words = 257;
static_assert(sparse_words - 1 == model::sparse_share * (sparse_words - 1 + whole_words));

struct Mapped {
  kernels::Synthetic::Array array;
  std::byte* address;
};

/// Moves `size` bytes of the mapped arrays. A kernel that loads, meets at a barrier and then
/// stores, as most do, stores misaligned words up to a quarter faster than one that only stores.
std::function<void()> synthetic_launch(const ProbeStream& probe_stream, Bytes size,
                                       std::initializer_list<Mapped> mapped, Rate pace = {}) {
  kernels::Synthetic::Recipe recipe{.arrays = {{Direction::In, kernels::Synthetic::threads}},
                                    .spins = 128};
  std::vector<std::byte*> addresses{probe_stream.device()};
  Bytes tile;
  for (const auto& [array, address] : mapped) {
    recipe.arrays.push_back(array);
    addresses.push_back(address);
    tile += 4_B * array.words;
  }
  recipe.tiles = size.count() / tile.count();
  const auto problem = std::make_shared<kernels::Synthetic>(recipe, DeviceShape{});
  return [&probe_stream, problem, launcher = problem->launcher(),
          launch = Launch{.piece = problem->split(1).front(), .pace = pace},
          arrays = Arrays{problem->buffers(), addresses}] {
    launcher(launch, arrays, probe_stream.stream());
    OVERLAP_CUDA(cudaGetLastError());
  };
}

void store_misaligned(const ProbeStream& probe_stream, Bytes size, Rate pace) {
  synthetic_launch(probe_stream, size, {{{Direction::Out, ragged_words}, probe_stream.pinned()}},
                   pace)();
}

}  // namespace

Misalignment::Misalignment(const ProbeStreams& streams) : Experiments(streams) {
  for (const Bytes size : {4_MiB, 10_MiB, 24_MiB, largest}) add_size(size);
  add_sparse_stores(largest);
}

void Misalignment::add_size(Bytes size) {
  const auto& [from, to] = streams();
  add({model::Path::MappedRead,
       synthetic_launch(from, size, {{{Direction::In, ragged_words}, from.pinned()}}),
       [=](model::Profile& profile, Seconds time) { profile.misaligned.h2d = size / time; }});
  add({model::Path::MappedWrite,
       synthetic_launch(to, size, {{{Direction::Out, ragged_words}, to.pinned()}}),
       [=](model::Profile& profile, Seconds time) {
         profile.misaligned.d2h = size / time;
         profile.misaligned_sizes.push_back({size, profile.misaligned.h2d, profile.misaligned.d2h});
       }});
}

void Misalignment::add_sparse_stores(Bytes size) {
  const ProbeStream& to = streams().second;
  const Mapped whole{{Direction::Out, whole_words}, to.pinned()};
  const Mapped sparse{{Direction::Out, sparse_words}, to.pinned() + size.count()};
  add({model::Path::MappedWrite, synthetic_launch(to, size, {whole}),
       [this](model::Profile& /*profile*/, Seconds time) { aligned_time_ = time; }});
  add({model::Path::MappedWrite, synthetic_launch(to, size, {sparse, whole}),
       [=, this](model::Profile& profile, Seconds time) {
         const Seconds whole_cost = size / profile.misaligned.d2h - aligned_time_;
         if (whole_cost <= Seconds{}) return;
         profile.sparse_misaligned_cost = std::clamp((time - aligned_time_) / whole_cost, 0.0, 1.0);
       }});
}

MisalignedPressure::MisalignedPressure(const ProbeStreams& streams, const model::Profile& rough) {
  for (const Bytes size : {10_MiB, largest}) {
    const Rate alone = rough.misaligned_at({.out = size}).d2h;
    sizes_.emplace_back(size, PacedStores{streams, rough.alone(model::Path::H2D), alone,
                                          size / alone, store_misaligned});
  }
}

void MisalignedPressure::sample() {
  for (auto& [size, paced] : sizes_) paced.sample();
}

void MisalignedPressure::report(model::Profile& profile) const {
  for (const auto& [size, paced] : sizes_) {
    const Rate alone = profile.misaligned_at({.out = size}).d2h;
    profile.misaligned_pressure.push_back(
        {size, fit_misaligned_pressure(profile, paced.points(), alone)});
  }
}

}  // namespace overlap::calibrate
