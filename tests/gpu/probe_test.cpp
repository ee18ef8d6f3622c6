#include "calibrate/probe.hpp"

#include <algorithm>
#include <span>

#include "calibrate/misalignment.hpp"
#include "calibrate/probe_kernels.hpp"
#include "gpu/gpu_fixture.hpp"

namespace overlap {
namespace {

using Probes = test::OnGpu;

TEST_F(Probes, StoreEveryByteThatTheyAreCreditedWithAndNoOther) {
  const calibrate::ProbeStreams streams{1_MiB, machine.shape};
  const std::span target{reinterpret_cast<unsigned*>(streams.second.pinned()),
                         (1_MiB).count() / sizeof(unsigned)};
  constexpr unsigned untouched = ~0U;
  std::ranges::fill_n(streams.first.pinned(), (1_MiB).count(), std::byte{});
  for (const Bytes loads : {0_B, 200_KiB}) {
    constexpr std::ptrdiff_t words = 100'003;
    std::ranges::fill(target, untouched);
    calibrate::move_words({.source = streams.first.pinned(),
                           .loads = loads,
                           .target = streams.second.pinned(),
                           .stores = Bytes{sizeof(unsigned)} * words},
                          5, streams.first.stream());
    OVERLAP_CUDA(cudaStreamSynchronize(streams.first.stream()));
    EXPECT_EQ(std::ranges::find(target, untouched) - target.begin(), words);
    EXPECT_EQ(std::ranges::count(target, untouched), std::ssize(target) - words);
  }
}

TEST_F(Probes, OfMisalignmentStoreWithinTheirSideAndReportEachSize) {
  const calibrate::ProbeStreams streams{128_MiB, machine.shape};
  const std::span last{streams.second.pinned() + (109_MiB).count(), (19_MiB).count()};
  std::ranges::fill(last, std::byte{7});
  calibrate::Misalignment probe{streams};
  probe.sample();
  model::Profile profile;
  probe.report(profile);
  EXPECT_EQ(std::ranges::count(last, std::byte{7}), std::ssize(last));
  ASSERT_EQ(profile.misaligned_sizes.size(), 4U);
  EXPECT_EQ(profile.misaligned.d2h, profile.misaligned_sizes.back().d2h);
}

}  // namespace
}  // namespace overlap
