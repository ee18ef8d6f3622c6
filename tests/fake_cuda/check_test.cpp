#include <bit>
#include <cmath>
#include <complex>

#include "fake_cuda/fake_jobs.hpp"
#include "plan/host_arrays.hpp"

namespace overlap::test {
namespace {

template <class T>
struct InAndOut {
  std::vector<T> x = counting<std::vector<T>>(50'000);
  std::vector<T> y = std::vector<T>(50'000);

  /// What `check` says of `kernel(x, y, i)`, or nothing if it passes.
  template <class Kernel>
  std::string complaint(Kernel kernel, Pattern pattern = split(), bool in_out = false) {
    Job job{y.size()};
    const auto in = job.in("x", x, std::move(pattern));
    const auto out = in_out ? job.in_out("y", y) : job.out("y", y);
    set_kernel(job, [=](const Chunk& chunk) {
      return [=, from = chunk[in], to = chunk[out]](std::size_t i) {
        kernel(from, to, static_cast<std::ptrdiff_t>(i));
      };
    });
    try {
      check(job);
      return {};
    } catch (const InputError& error) {
      return error.what();
    }
  }
};

using Check = OnFakeCuda;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

template <class T>
void expect_halo_found(bool constant) {
  InAndOut<T> arrays;
  if (constant) std::ranges::fill(arrays.x, 0);
  const auto kernel = [](const T* x, T* y, std::ptrdiff_t i) {
    y[i] =
        x[std::max<std::ptrdiff_t>(0, i - 4096)] + 2 * x[std::min<std::ptrdiff_t>(49'999, i + 3)];
  };
  EXPECT_THAT(arrays.complaint(kernel),
              AllOf(StartsWith("x is read outside"), HasSubstr("halo(4096, 3)")));
  EXPECT_THAT(arrays.complaint(kernel, halo(4095, 3)), HasSubstr("halo(4096, 3)"));
  EXPECT_EQ(arrays.complaint(kernel, halo(4096, 3)), "");
}

TEST_F(Check, SaysWhichHaloAKernelNeedsWhateverItsData) {
  expect_halo_found<float>(false);
  expect_halo_found<float>(true);
  expect_halo_found<int>(false);
  expect_halo_found<int>(true);
}

TEST_F(Check, FindsOtherStrayReads) {
  InAndOut<float> arrays;
  const auto reverse = [](const float* x, float* y, std::ptrdiff_t i) {
    y[i] = x[i * 7919 % 50'000];
  };
  EXPECT_THAT(arrays.complaint(reverse), HasSubstr("whole()"));
  EXPECT_EQ(arrays.complaint(reverse, whole()), "");
  EXPECT_THAT(arrays.complaint([](const float* x, float* y, std::ptrdiff_t i) { y[i] = x[i + 1]; },
                               halo(0, 1)),
              HasSubstr("It has only 50000 values"));
  EXPECT_THAT(arrays.complaint(
                  [](const float*, float* y, std::ptrdiff_t i) { y[i] += y[i > 0 ? i - 1 : 0]; },
                  split(), true),
              AllOf(StartsWith("y is read outside"), HasSubstr("write another")));
}

TEST_F(Check, FindsStrayAndMissingWrites) {
  InAndOut<float> arrays;
  EXPECT_THAT(
      arrays.complaint([](const float* x, float* y, std::ptrdiff_t i) { y[i] = y[i + 1] = x[i]; }),
      StartsWith("y is written outside"));
  EXPECT_THAT(arrays.complaint([](const float* x, float* y, std::ptrdiff_t i) {
    y[i] = const_cast<float*>(x)[i]++;
  }),
              StartsWith("x is an input"));
  const auto skips = [](const float* x, float* y, std::ptrdiff_t i) {
    if (i != 49'999) y[i] = x[i];
  };
  EXPECT_THAT(arrays.complaint(skips),
              AllOf(HasSubstr("value 49999 is left as it was"), HasSubstr("in_out()")));
  const auto adds = [](const float* x, float* y, std::ptrdiff_t i) { y[i] += x[i] + 1; };
  EXPECT_THAT(arrays.complaint(adds), AllOf(StartsWith("y "), HasSubstr("in_out()")));
  EXPECT_EQ(arrays.complaint(skips, split(), true), "");
  EXPECT_EQ(arrays.complaint(adds, split(), true), "");
}

TEST_F(Check, PassesAKernelWhoseRoundingChangesFromRunToRun) {
  float noise = 0;
  const auto noisy = [&](const float* x, float* y, std::ptrdiff_t i) {
    y[i] = x[i] + (noise += 1e-3F);
  };
  EXPECT_EQ(InAndOut<float>{}.complaint(noisy), "");
}

TEST_F(Check, PassesUnwrittenPadding) {
  struct Padded {
    char flag;
    int count;
  };
  std::vector<Padded> values(1000);
  Job job{values.size()};
  const auto out = job.out("values", values);
  set_kernel(job, [=](const Chunk& chunk) {
    return [y = chunk[out]](std::size_t i) {
      y[i].flag = 1;
      y[i].count = 2;
    };
  });
  EXPECT_NO_THROW(check(job));
}

/// Whether `bench` would take the one value for the other.
template <class T>
bool matches(T actual, T expected, Tolerance tolerance = {},
             bool (*rule)(const T&, const T&) = nullptr) {
  Job job{1};
  const auto out = job.out("value", std::span{&actual, 1});
  job.on_cpu([](const Chunk&) {}, tolerance);
  if (rule != nullptr) job.compare_with(out, rule);
  return !plan::find_mismatch(job, job.arrays(),
                              {job.buffers(), {reinterpret_cast<std::byte*>(&expected)}});
}

using Verification = OnFakeCuda;

TEST_F(Verification, HoldsStructsOfFloatsToTheTolerance) {
  struct Particle {
    float3 position;
    float weights[2];
  };
  EXPECT_TRUE(matches<float2>({1, 2}, {1, 2.001F}, {0.01}));
  EXPECT_FALSE(matches<float2>({1, 2}, {1, 2.1F}, {0.01}));
  EXPECT_TRUE(matches<std::complex<double>>({1, 2}, {1, 2.001}, {0.01}));
  EXPECT_TRUE(matches<Particle>({{1, 2, 3}, {4, 5}}, {{1, 2, 3}, {4, 5.001F}}, {0.01}));
  EXPECT_FALSE(matches<int2>({1, 2}, {1, 3}, {10, 10}));
}

TEST_F(Verification, TakesOneNanForAnotherButNotForPoison) {
  EXPECT_TRUE(matches(NAN, -NAN));
  EXPECT_TRUE(matches(INFINITY, INFINITY));
  EXPECT_FALSE(matches(1.0F, INFINITY, {.relative = 0.5}));
  EXPECT_FALSE(matches(NAN, 1.0F, {1e9}));
  EXPECT_FALSE(matches(std::bit_cast<float>(~0U), NAN));
}

TEST_F(Verification, TakesARelativeToleranceOrTheUsersOwnComparison) {
  EXPECT_TRUE(matches(1.00001e20, 1e20, {.relative = 1e-4}));
  EXPECT_FALSE(matches(1.001e-20, 1e-20, {.relative = 1e-4}));
  const auto within_one = [](const int& a, const int& b) { return std::abs(a - b) <= 1; };
  EXPECT_TRUE(matches<int>(4, 5, {}, within_one));
  EXPECT_FALSE(matches<int>(4, 6, {}, within_one));
}

}  // namespace

}  // namespace overlap::test
