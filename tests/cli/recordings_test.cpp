// Recomputes the model's errors from the recordings in results/. The limits are the errors that
// those recordings have now, rounded up: they stop the model getting worse, and are not its
// targets.

#include "overlap/cli/recordings.hpp"

#include <gtest/gtest.h>

#include "overlap/analysis/comparison.hpp"

namespace overlap {
namespace {

struct Limits {
  const char* folder;
  const char* file;
  double median;
  double ninetieth;
  double worst;
  double mean_time_lost;
};

constexpr Limits recorded[] = {
    {"h100", "bench.json", 0.028, 0.075, 0.21, 0.006},
    {"h100", "validate.json.gz", 0.039, 0.115, 0.46, 0.040},
    {"h100", "graph.json.gz", 0.061, 0.101, 0.24, 0.019},
    {"h200", "bench.json", 0.017, 0.088, 0.24, 0.009},
    {"h200", "validate.json.gz", 0.017, 0.114, 0.29, 0.025},
    {"h200", "graph.json.gz", 0.028, 0.080, 0.21, 0.002},
};

TEST(Recordings, AreVerifiedAndPredictedNoWorseThanWhenTheyWereMade) {
  for (const Limits& limits : recorded) {
    const std::string folder = std::string{OVERLAP_SOURCE_DIR "/results/"} + limits.folder + "/";
    SCOPED_TRACE(folder + limits.file);
    const ProfileRecord profile = cli::load_profile(folder + "profile.json");
    const BenchRecord bench = cli::load_bench(folder + limits.file);
    EXPECT_TRUE(bench.faults().empty());
    EXPECT_TRUE(bench.skipped.empty());
    EXPECT_FALSE(bench.partial);
    EXPECT_TRUE(differences(profile.origin.machine, bench.origin.machine).empty());

    const Accuracy accuracy = Comparison{profile, bench}.accuracy(Model::Timeline);
    EXPECT_GT(accuracy.all.cases, 100U);
    EXPECT_LE(accuracy.all.median, limits.median);
    EXPECT_LE(accuracy.all.ninetieth, limits.ninetieth);
    EXPECT_LE(accuracy.all.worst, limits.worst);
    EXPECT_LE(accuracy.mean_time_lost, limits.mean_time_lost);
  }
}

TEST(Recordings, AreOfTheGpusThatTheyAreNamedFor) {
  EXPECT_NE(cli::load_bench("h100").origin.machine.gpu.find("H100"), std::string::npos);
  EXPECT_NE(cli::load_bench("h200").origin.machine.gpu.find("H200"), std::string::npos);
}

}  // namespace
}  // namespace overlap
