// Sends 8 GB through 512 MB of device memory.

#include <optional>

#include <overlap/skeletons.cuh>

#include "judge.hpp"

int main() try {
  using namespace overlap::literals;
  using overlap::Strategy;
  constexpr std::size_t size = (4_GB).count() / sizeof(unsigned);
  overlap::PinnedVector<unsigned> in(size);
  overlap::PinnedVector<unsigned> out(size);
  for (std::size_t i = 0; i < size; ++i) in[i] = static_cast<unsigned>(i);

  // The last leaves the choice to the model.
  using Choices = std::initializer_list<std::optional<Strategy>>;
  for (const auto strategy : Choices{Strategy::Streams, Strategy::Hybrid, std::nullopt}) {
    std::ranges::fill(out, 0);
    auto odd = overlap::map(in, out, [] __device__(unsigned x) { return 2 * x + 1; },
                            {.strategy = strategy, .budget = 512_MB});
    const overlap::Seconds time = median_time(odd, 5);
    const overlap::Choice plan = odd.choice();
    std::printf("8 GB by %s in %.0f MB: predicted %.1f ms, took %.1f ms, %.2f x the floor\n",
                plan_name(plan.strategy, plan.chunks).c_str(), plan.device_memory / 1_MB,
                milliseconds(plan.predicted), milliseconds(time), time / plan.floor);
    if (!std::ranges::equal(in, out, [](unsigned x, unsigned y) { return y == 2 * x + 1; })) {
      throw std::runtime_error("the result is wrong");
    }
  }
  return 0;
} catch (const std::exception& error) {
  return fail(error);
}
