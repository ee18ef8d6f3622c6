#include <algorithm>
#include <span>

#include "gpu/gpu_fixture.hpp"
#include "overlap/calibrate/misalignment.hpp"
#include "overlap/calibrate/probe_kernels.hpp"
#include "overlap/calibrate/rig.hpp"

namespace overlap {
namespace {

using Probes = test::OnGpu;

TEST_F(Probes, StoreEveryByteThatTheyAreCreditedWithAndNoOther) {
  const Rig rig{1_MiB, machine.shape};
  const std::span target{reinterpret_cast<unsigned*>(rig.second.pinned()),
                         (1_MiB).count() / sizeof(unsigned)};
  constexpr unsigned untouched = ~0U;
  std::ranges::fill_n(rig.first.pinned(), (1_MiB).count(), std::byte{});
  for (const Bytes loads : {0_B, 200_KiB}) {
    constexpr std::ptrdiff_t words = 100'003;
    std::ranges::fill(target, untouched);
    move_words({.source = rig.first.pinned(),
                .loads = loads,
                .target = rig.second.pinned(),
                .stores = Bytes{sizeof(unsigned)} * words},
               5, rig.first.stream());
    OVERLAP_CUDA(cudaStreamSynchronize(rig.first.stream()));
    EXPECT_EQ(std::ranges::find(target, untouched) - target.begin(), words);
    EXPECT_EQ(std::ranges::count(target, untouched), std::ssize(target) - words);
  }
}

TEST_F(Probes, OfMisalignmentStoreWithinTheirSideAndReportEachSize) {
  const Rig rig{128_MiB, machine.shape};
  const std::span last{rig.second.pinned() + (109_MiB).count(), (19_MiB).count()};
  std::ranges::fill(last, std::byte{7});
  Misalignment probe{rig};
  probe.sample();
  Profile profile;
  probe.report(profile);
  EXPECT_EQ(std::ranges::count(last, std::byte{7}), std::ssize(last));
  ASSERT_EQ(profile.misaligned_sizes.size(), 4U);
  EXPECT_EQ(profile.misaligned.out, profile.misaligned_sizes.back().out);
}

}  // namespace
}  // namespace overlap
