#include "bench/sample_order.hpp"

#include <algorithm>
#include <random>

namespace overlap::harness {

std::vector<std::vector<Seconds>> sample_shuffled(std::size_t cases, int repetitions,
                                                  const TakeSample& take_sample) {
  std::vector<std::size_t> order(cases * repetitions);
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i % cases;
  std::ranges::shuffle(order, std::minstd_rand{std::random_device{}()});
  std::vector<std::vector<Seconds>> samples(cases);
  for (const std::size_t index : order) samples[index].push_back(take_sample(index));
  return samples;
}

}  // namespace overlap::harness
