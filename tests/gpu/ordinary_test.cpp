#include <gmock/gmock.h>

#include "gpu/gpu_fixture.hpp"
#include "overlap/library/runner.hpp"
#include "plan/forwarding.hpp"
#include "validation/ordinary_kernel.hpp"

namespace overlap {
namespace {

using OrdinaryKernels = test::OnGpu;

TEST_F(OrdinaryKernels, DeclareWhatTheyTouchAndAreRightUnderEveryStrategy) {
  using namespace validation;
  for (MakeJob* const make : {grey, particles, black_scholes, gather, kmeans, collatz, fir, csr,
                              stencil_2d, stencil_3d, transpose, histogram, softmax}) {
    const std::unique_ptr<OwnedJob> owned = make(300'000);
    check(owned->job);
    // As a plain problem it is run on pinned copies, which every strategy can use.
    const plan::Forwarding pinned{owned->job};
    const std::vector<SweptCase> cases = bench(pinned, "ordinary", {}, {.chunks = 3});
    EXPECT_EQ(cases.size(), 5U);
    EXPECT_THAT(cases, testing::Each(testing::Field(&SweptCase::fault, "")))
        << owned->job.buffers()[0].name;
  }
}

}  // namespace
}  // namespace overlap
