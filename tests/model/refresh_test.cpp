#include "model/refresh.hpp"

#include <gtest/gtest.h>

#include "support/ideal_bus.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;
using model::Path;

class Refresh : public testing::Test {
 protected:
  Refresh() {
    profile.streams = {.enqueue_h2d = 2us, .enqueue_launch = 4us, .handoff = 3us};
    profile.host = host;
  }

  model::HostFigures host{.copies = {40_GBps, 40_GBps},
                          .two_way = model::Duplex{40_GBps, 40_GBps},
                          .call = 2us,
                          .mapped = model::Duplex{40_GBps, 40_GBps},
                          .launch_call = 3us,
                          .round_trip = 8us};
  model::Profile profile = test::ideal_bus(40_GBps, 40_GBps);
};

TEST_F(Refresh, ATinyCopyThatBeatTheFitKeepsItsTimeOnAFarSlowerBus) {
  profile.paths[Path::H2D].fit.latency = 8us;
  profile.paths[Path::H2D].sweep = {{256_B, 1, {7us}}, {1_MB, 1, {33us}}};
  host.copies.h2d = 4_GBps;
  const std::vector<model::SweepPoint> sweep =
      model::refreshed(profile, host).paths[Path::H2D].sweep;
  EXPECT_DOUBLE_EQ(sweep[0].time.median / 1us, 7);
  EXPECT_DOUBLE_EQ(sweep[1].time.median / 1us, 258);
}

TEST_F(Refresh, EachProbeMovesItsOwnFigures) {
  host.copies.h2d = 50_GBps;
  host.two_way = {25_GBps, 40_GBps};
  host.call = 1us;
  host.round_trip = 16us;
  const model::Profile fresh = model::refreshed(profile, host);
  EXPECT_NEAR(fresh.alone(Path::H2D) / 50_GBps, 1, 1e-9);
  EXPECT_NEAR(fresh.alone(Path::D2H) / 40_GBps, 1, 1e-9);
  EXPECT_NEAR(fresh.alone(Path::MappedRead) / 40_GBps, 1, 1e-9);
  EXPECT_NEAR(fresh.kept(Path::H2D, Path::D2H), 0.5, 1e-9);
  EXPECT_NEAR(fresh.streams.enqueue_h2d / 1us, 1, 1e-9);
  EXPECT_NEAR(fresh.streams.enqueue_launch / 4us, 1, 1e-9);
  EXPECT_NEAR(fresh.streams.handoff / 6us, 1, 1e-9);
}

TEST_F(Refresh, GoingBackRestoresTheProfile) {
  model::HostFigures other = host;
  other.copies = {12_GBps, 13_GBps};
  other.two_way = {9_GBps, 10_GBps};
  other.mapped = {11_GBps, 12_GBps};
  const model::Profile back = model::refreshed(model::refreshed(profile, other), host);
  for (const Path path : model::path_names.values()) {
    for (const Path beside : model::path_names.values())
      EXPECT_NEAR(back.paths[path].beside[beside] / profile.paths[path].beside[beside], 1, 1e-9);
  }
}

}  // namespace
}  // namespace overlap
