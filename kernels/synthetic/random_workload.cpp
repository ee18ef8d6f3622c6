#include <algorithm>
#include <cmath>

#include "kernels/random.hpp"
#include "kernels/synthetic/synthetic.hpp"

namespace overlap::kernels {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : field_(seed) {}

  bool chance(double probability) { return field_.uniform(next_++) < probability; }
  std::size_t between(std::size_t low, std::size_t high) {
    return low + field_.bits(next_++) % (high - low + 1);
  }
  double log_uniform(double low, double high) {
    return std::exp(field_.uniform(next_++, std::log(low), std::log(high)));
  }

 private:
  RandomField field_;
  std::uint64_t next_ = 0;
};

}  // namespace

Synthetic::Recipe draw_recipe(std::uint64_t seed, std::size_t position) {
  constexpr std::size_t line_words = row_alignment / sizeof(std::uint32_t);
  Dice dice{RandomField{seed}.bits(position)};
  Synthetic::Recipe recipe;

  // The last buffer is always written, so a lone one is updated in place.
  const std::size_t count = dice.between(1, Synthetic::max_arrays);
  std::vector<double> weights;
  double total_weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const bool written = i + 1 == count || (i > 0 && dice.chance(0.3));
    recipe.arrays.push_back({count == 1 || (written && dice.chance(0.15)) ? Direction::InOut
                             : written                                    ? Direction::Out
                                                                          : Direction::In});
    total_weight += weights.emplace_back(dice.log_uniform(1, 100));
  }

  const double tile_words = dice.log_uniform(1024, 4096);
  double held_words = 0;  // for each tile
  std::vector<std::size_t> reuses;
  for (std::size_t i = 0; i < count; ++i) {
    Synthetic::Array& array = recipe.arrays[i];
    array.words =
        round_up(static_cast<std::size_t>(tile_words * weights[i] / total_weight) + 1, line_words);
    if (dice.chance(0.1)) array.words += 2 * dice.between(0, line_words / 2 - 1) + 1;
    const bool only_read = array.direction == Direction::In;
    reuses.push_back(only_read && i > 0 && dice.chance(0.25) ? dice.between(2, 64) : 1);
    if (only_read && reuses[i] == 1 && dice.chance(0.3)) {
      array.halo = line_words * dice.between(1, std::max<std::size_t>(1, array.words / line_words));
    }
    held_words += static_cast<double>(array.words) / static_cast<double>(reuses[i]);
  }

  const double tile_bytes = held_words * sizeof(std::uint32_t);
  recipe.tiles = static_cast<std::size_t>(dice.log_uniform(1e6, 1e9) / tile_bytes) + 1;
  for (std::size_t i = 0; i < count; ++i) {
    if (reuses[i] > 1) recipe.arrays[i].period = ceil_div(recipe.tiles, reuses[i]);
  }

  // From nothing to about five times what a large GPU does while PCIe 5 carries a byte.
  const double spins_per_byte = dice.log_uniform(0.5, 1500);
  recipe.spins = static_cast<std::uint32_t>(spins_per_byte * tile_bytes / Synthetic::threads);
  return recipe;
}

}  // namespace overlap::kernels
