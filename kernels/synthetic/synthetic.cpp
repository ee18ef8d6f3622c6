#include "kernels/synthetic/synthetic.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "kernels/grid.hpp"
#include "kernels/random.hpp"

namespace overlap::kernels {
namespace {

using Word = std::uint32_t;

std::vector<Buffer> describe(const Synthetic::Recipe& recipe) {
  std::vector<Buffer> buffers;
  buffers.reserve(recipe.arrays.size());
  for (const auto& [direction, words, halo, period] : recipe.arrays) {
    buffers.push_back(Buffer::of<Word>(fmt::format("array {}", buffers.size()), direction,
                                       (period > 0 ? period : recipe.tiles) * words + halo));
  }
  return buffers;
}

/// x -> scale x + shift
struct Affine {
  Word scale = 1;
  Word shift = 0;

  [[nodiscard]] Affine then(Affine next) const {
    return {next.scale * scale, next.scale * shift + next.shift};
  }
};

Affine leap(Word spins) {
  Affine total;
  for (Affine power{Synthetic::multiplier, Synthetic::increment}; spins > 0;
       spins /= 2, power = power.then(power)) {
    if (spins % 2 == 1) total = total.then(power);
  }
  return total;
}

}  // namespace

std::string Synthetic::Recipe::describe() const {
  std::string text = fmt::format("{} tiles, {} spins", tiles, spins);
  for (const auto& [direction, words, halo, period] : arrays) {
    text += fmt::format("; {} {}",
                        direction == Direction::In    ? "in"
                        : direction == Direction::Out ? "out"
                                                      : "in-out",
                        words);
    if (halo > 0) text += fmt::format(" halo {}", halo);
    if (period > 0) text += fmt::format(" shared every {}", period);
  }
  return text;
}

Synthetic::Synthetic(Recipe recipe, const DeviceShape& device)
    : Problem(describe(recipe)), recipe_(std::move(recipe)), device_(device) {}

std::vector<Piece> Synthetic::split(std::size_t chunks) const {
  return column_pieces({0, 1}, split_evenly(recipe_.tiles, chunks));
}

std::size_t Synthetic::resident_blocks() const {
  return device_.multiprocessors * (device_.threads_per_multiprocessor / threads);
}

Footprint Synthetic::footprint(const Launch& launch) const {
  const Range tiles = launch.piece.columns;
  Footprint footprint{.rounds = waves_of(tiles.size(), resident_blocks()),
                      .crowded = tiles.size() > 3 * device_.multiprocessors};
  for (BufferId id = 0; id < recipe_.arrays.size(); ++id) {
    const auto& [direction, words, halo, period] = recipe_.arrays[id];
    const Bytes touched = Bytes{sizeof(Word)} * (words + halo) * tiles.size();
    const bool aligned = words * sizeof(Word) % row_alignment == 0;
    const Access access{id,
                        period > 0
                            ? buffers()[id].whole()
                            : elements<Word>({tiles.begin * words, tiles.end * words + halo}),
                        aligned ? Traffic{.aligned = touched} : Traffic{.misaligned = touched}};
    if (buffers()[id].is_input()) {
      // A warp that loads only a few words makes as many requests as a full one.
      const Bytes requested =
          Bytes{sizeof(Word)} * round_up<std::size_t>(words + halo, warp_size) * tiles.size();
      footprint.reads.push_back(aligned ? access
                                        : Access{id, access.region, {.misaligned = requested}});
    }
    if (buffers()[id].is_output()) footprint.writes.push_back(access);
  }
  return footprint;
}

void Synthetic::fill(const Arrays& arrays) const {
  for (BufferId id = 0; id < buffers().size(); ++id) {
    const RandomField random{id};
    if (buffers()[id].is_input()) {
      fill_with<Word>(arrays, id, [&](std::size_t at) { return random.bits(at); });
    }
  }
}

void Synthetic::reference(const Piece& piece, const Arrays& arrays) const {
  const Affine spin = leap(recipe_.spins);
  for (std::size_t tile = piece.columns.begin; tile < piece.columns.end; ++tile) {
    const auto part_of = [&](BufferId id) {
      const auto& [direction, words, halo, period] = recipe_.arrays[id];
      return std::span{arrays.row<Word>(id) + (period > 0 ? tile % period : tile) * words,
                       words + halo};
    };
    auto sum = static_cast<Word>(tile);
    for (BufferId id = 0; id < buffers().size(); ++id) {
      const auto part = part_of(id);
      if (buffers()[id].is_input()) sum = std::reduce(part.begin(), part.end(), sum);
    }
    for (BufferId id = 0; id < buffers().size(); ++id) {
      if (!buffers()[id].is_output()) continue;
      Word i = 0;
      for (Word& word : part_of(id)) {
        word = spin.scale * (sum + i % Word{threads}) + spin.shift + i;
        ++i;
      }
    }
  }
}

}  // namespace overlap::kernels
