// z = a x + y, with a skeleton.

#include <overlap/skeletons.cuh>

#include "judge.hpp"

int main() try {
  constexpr std::size_t size = 50'000'000;
  overlap::PinnedVector<float> x(size);
  overlap::PinnedVector<float> y(size);
  overlap::PinnedVector<float> z(size);
  for (std::size_t i = 0; i < size; ++i) {
    x[i] = static_cast<float>(i % 997) / 997;
    y[i] = static_cast<float>(i % 31);
  }

  const float a = 2.5F;
  auto saxpy =
      overlap::zip(x, y, z, [a] __host__ __device__(float u, float v) { return a * u + v; });
  saxpy.run();

  return judge("saxpy", saxpy, saxpy.job());
} catch (const std::exception& error) {
  return fail(error);
}
