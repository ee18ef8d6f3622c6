// Ranks the strategies for a kernel that is not written yet. It needs no CUDA.

#include <cstdio>
#include <exception>
#include <string>

#include <overlap/model.hpp>

int main() try {
  using namespace overlap::literals;
  const auto profile = overlap::Profile::load("h100");
  const overlap::PlainKernel kernel{.in = 704_MB, .out = 352_MB, .time = overlap::Seconds{0.39e-3}};
  for (const overlap::PredictedPlan& plan : overlap::predict(profile, kernel).candidates) {
    const std::string strategy{overlap::strategy_names[plan.strategy]};
    std::printf("%s/%zu: %.1f ms\n", strategy.c_str(), plan.chunks, 1e3 * plan.predicted.count());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
