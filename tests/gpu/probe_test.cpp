#include "calibrate/probe.hpp"

#include <algorithm>
#include <span>

#include "calibrate/calibrate.hpp"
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

TEST_F(Probes, OfTheHostGiveEveryFigure) {
  const model::HostFigures host = calibrate::probe_host(machine);
  for (const auto& rates : {std::optional{host.copies}, host.two_way, host.mapped,
                            host.mapped_two_way, host.small_copies}) {
    EXPECT_GT(std::min(rates.value().h2d, rates.value().d2h), Rate{});
  }
  for (const auto& time : {host.call, host.launch_call, host.round_trip})
    EXPECT_GT(time, Seconds{});
}

}  // namespace
}  // namespace overlap
