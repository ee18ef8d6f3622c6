#include <cmath>
#include <functional>
#include <vector>

#include "bench/suite/baselines.hpp"
#include "gpu/gpu_fixture.hpp"
#include "gpu/supported.hpp"
#include "kernels/matmul/matmul.hpp"
#include "kernels/random.hpp"
#include "runtime/executor.hpp"
#include "strategies/strategy.hpp"

namespace overlap {
namespace {

using kernels::Matmul;

/// A value of A or of B, from two random numbers in [-1, 1) and its index along the depth.
using Distribution = std::function<double(double first, double second, BufferId, std::size_t k)>;

/// Each output's error against FP64, as a share of the sum of its terms' magnitudes. That makes the
/// small outputs count as much as the large.
struct Errors {
  double rms = 0;
  double largest = 0;
};

class Product {
 public:
  Product(Matmul::Size size, const Distribution& draw)
      : size_(size), problem_(size, {}, Matmul::Arithmetic::Tensor) {
    for (const BufferId id : {Matmul::A, Matmul::B}) {
      const kernels::RandomField random{id};
      kernels::fill_with<float>(memory_.host, id, [&](std::size_t at) {
        return draw(random.uniform(2 * at, -1, 1), random.uniform(2 * at + 1, -1, 1), id,
                    id == Matmul::A ? at % size.depth : at / size.columns);
      });
    }
    plan::parallel_for(size.rows, [&](std::size_t row) { solve(row); });
  }

  Errors of_tensor_cores() {
    memory_.poison();
    runtime::Executor{context_, strategies::make_plan(Strategy::Explicit, problem_)}.run();
    return errors();
  }

  Errors of_cublas() {
    memory_.poison();
    memory_.copy_whole(plan::BusDirection::H2D);
    harness::cublas_baselines(problem_, context_).front().run();
    memory_.copy_whole(plan::BusDirection::D2H);
    return errors();
  }

 private:
  void solve(std::size_t row) {
    double* const sums = &exact_[row * size_.columns];
    double* const magnitudes = &magnitudes_[row * size_.columns];
    for (std::size_t k = 0; k < size_.depth; ++k) {
      const double a = memory_.host.row<float>(Matmul::A, row)[k];
      const float* const b = memory_.host.row<float>(Matmul::B, k);
      for (std::size_t j = 0; j < size_.columns; ++j) {
        sums[j] += a * b[j];
        magnitudes[j] += std::abs(a * b[j]);
      }
    }
  }

  [[nodiscard]] Errors errors() const {
    double squares = 0;
    double largest = 0;
    for (std::size_t at = 0; at < exact_.size(); ++at) {
      const float got = memory_.host.row<float>(Matmul::C, at / size_.columns)[at % size_.columns];
      const double error = std::abs(got - exact_[at]) / magnitudes_[at];
      squares += error * error;
      largest = std::max(largest, error);
    }
    return {std::sqrt(squares / static_cast<double>(exact_.size())), largest};
  }

  Matmul::Size size_;
  Matmul problem_;
  runtime::Workspace memory_{problem_.buffers()};
  Launcher launcher_ = problem_.launcher();
  runtime::StreamPool streams_;
  runtime::Context context_{launcher_, memory_, streams_};
  std::vector<double> exact_ = std::vector<double>(size_.rows * size_.columns);
  std::vector<double> magnitudes_ = exact_;
};

class TensorCores : public test::OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (!IsSkipped()) test::skip_unless_it_runs("matmul-tensor");
  }

  static void expect_at_most_twice_the_error_of_cublas(const Distribution& draw) try {
    for (const std::size_t depth : {1, 7, 100, 4099}) {
      Product product{{515, 509, depth}, draw};
      const Errors ours = product.of_tensor_cores();
      const Errors theirs = product.of_cublas();
      EXPECT_LE(ours.rms, 2 * theirs.rms) << "at a depth of " << depth;
      EXPECT_LE(ours.largest, 2 * theirs.largest) << "at a depth of " << depth;
      RecordProperty("rms_over_cublas_at_" + std::to_string(depth),
                     std::to_string(ours.rms / theirs.rms));
      RecordProperty("largest_over_cublas_at_" + std::to_string(depth),
                     std::to_string(ours.largest / theirs.largest));
    }
  } catch (const harness::LibraryMissing& missing) {
    GTEST_SKIP() << missing.what();
  }
};

TEST_F(TensorCores, AreAsAccurateAsSgemmOnUniformValues) {
  expect_at_most_twice_the_error_of_cublas([](double value, auto...) { return value; });
}

// With one sign, errors of rounding toward zero do not cancel.
TEST_F(TensorCores, AreAsAccurateAsSgemmOnPositiveValues) {
  expect_at_most_twice_the_error_of_cublas([](double value, auto...) { return 1.5 + value; });
}

TEST_F(TensorCores, AreAsAccurateAsSgemmOnWidelyRangingMagnitudes) {
  expect_at_most_twice_the_error_of_cublas([](double sign, double exponent, auto...) {
    return std::copysign(std::exp2(50 * exponent), sign);
  });
}

// No scaling of A's rows and B's columns could bring these into the range of FP16.
TEST_F(TensorCores, AreAsAccurateAsSgemmWhereTinyValuesMeetHugeOnes) {
  expect_at_most_twice_the_error_of_cublas(
      [](double sign, double value, BufferId id, std::size_t k) {
        const int exponent = static_cast<int>(k * 37 % 201) - 100;
        return std::ldexp(std::copysign(1.5 + value, sign), id == Matmul::A ? exponent : -exponent);
      });
}

}  // namespace
}  // namespace overlap
