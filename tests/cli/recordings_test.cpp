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
  const char* profile;
  const char* file;
  double median;
  double ninetieth;
  double worst;
  double mean_time_lost;
};

constexpr Limits recorded[] = {
    {"h100", "profile.json", "bench.json", 0.065, 0.150, 0.25, 0.005},
    {"h100", "validate-profile.json.gz", "bench.json", 0.032, 0.077, 0.22, 0.002},
    {"h100", "validate-profile.json.gz", "validate.json.gz", 0.021, 0.067, 0.16, 0.010},
    {"h100", "validate-profile.json.gz", "graph.json.gz", 0.029, 0.087, 0.26, 0.006},
    {"h100", "several-profile.json.gz", "several.json.gz", 0.035, 0.091, 0.20, 0.034},
    {"h100", "several-profile.json.gz", "split.json.gz", 0.030, 0.091, 0.13, 0.001},
    {"h200", "profile.json", "bench.json", 0.036, 0.073, 0.16, 0.014},
    {"h200", "validate-profile.json.gz", "bench.json", 0.021, 0.063, 0.12, 0.011},
    {"h200", "validate-profile.json.gz", "validate.json.gz", 0.016, 0.064, 0.47, 0.011},
    {"h200", "profile.json", "validate.json.gz", 0.028, 0.082, 0.39, 0.029},
    {"h200", "validate-profile.json.gz", "graph.json.gz", 0.029, 0.075, 0.15, 0.003},
};

TEST(Recordings, AreVerifiedAndPredictedNoWorseThanWhenTheyWereMade) {
  for (const Limits& limits : recorded) {
    const std::string folder = std::string{OVERLAP_SOURCE_DIR "/results/"} + limits.folder + "/";
    SCOPED_TRACE(folder + limits.file + " by " + limits.profile);
    const ProfileRecord profile = cli::load_profile(folder + limits.profile);
    const BenchRecord bench = cli::load_bench(folder + limits.file);
    EXPECT_TRUE(bench.faults().empty());
    EXPECT_TRUE(bench.skipped.empty());
    EXPECT_FALSE(bench.partial);
    EXPECT_TRUE(differences(profile.origin.machine, bench.origin.machine).empty());

    const Accuracy accuracy = Comparison{profile, bench}.accuracy(Model::Timeline);
    EXPECT_GT(accuracy.all.cases, 20U);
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
