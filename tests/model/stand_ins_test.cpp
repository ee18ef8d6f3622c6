#include "model/stand_ins.hpp"

#include <gtest/gtest.h>

namespace overlap {
namespace {

using model::Path;

class StandIns : public testing::Test {
 protected:
  StandIns() {
    for (const Path path : model::path_names.values()) {
      for (const Path other : model::path_names.values())
        profile.paths[path].beside[other] =
            1_GBps * (other == path ? 50 : 40 + static_cast<int>(other));
    }
  }

  void set(Path path, Path other, double own, double its) {
    profile.paths[path].beside[other] = 1_GBps * own;
    profile.paths[other].beside[path] = 1_GBps * its;
  }
  [[nodiscard]] std::string_view word(Path path, Path other) const {
    return model::stand_in_word(profile, path, other).value_or("measured");
  }

  model::Profile profile;
};

TEST_F(StandIns, ExactHalvesAreOnesAndPathsThatShareADirectionEvenlyAreNot) {
  set(Path::H2D, Path::D2H, 25, 25);
  set(Path::H2D, Path::MappedRead, 24.9, 25.1);
  EXPECT_EQ(word(Path::H2D, Path::D2H), "in turn");
  EXPECT_EQ(word(Path::H2D, Path::MappedRead), "measured");
  EXPECT_EQ(word(Path::H2D, Path::H2D), "measured");
}

TEST_F(StandIns, HalvesOfAnEarlyEstimateAreKnownByRepeating) {
  set(Path::StagedD2H, Path::H2D, 26, 25.3);
  set(Path::StagedD2H, Path::D2H, 26, 24.9);
  EXPECT_EQ(word(Path::StagedD2H, Path::H2D), "in turn");
  EXPECT_EQ(word(Path::D2H, Path::StagedD2H), "in turn");
}

TEST_F(StandIns, OnlyThePathThatMovedNothingIsStalled) {
  set(Path::PageableD2H, Path::D2H, 0.52, 50);
  EXPECT_EQ(word(Path::PageableD2H, Path::D2H), "stalled");
  EXPECT_EQ(word(Path::D2H, Path::PageableD2H), "measured");
}

}  // namespace
}  // namespace overlap
