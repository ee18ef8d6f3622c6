// Recomputes the model's errors from the recordings in results/. The limits are the errors that
// those recordings have now, rounded up: they stop the model getting worse, and are not its
// targets.

#include "formats/recordings.hpp"

#include <gtest/gtest.h>

#include "analysis/comparison.hpp"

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
    {"h100", "before-profile.json.gz", "bench.json", 0.024, 0.064, 0.22, 0.004},
    {"h100", "profile.json", "bench.json", 0.019, 0.059, 0.23, 0.004},
    {"h100", "validate-profile.json.gz", "bench.json", 0.025, 0.060, 0.23, 0.004},
    {"h100", "validate-profile.json.gz", "validate.json.gz", 0.017, 0.066, 0.24, 0.017},
    {"h100", "validate-profile.json.gz", "graph.json.gz", 0.031, 0.083, 0.30, 0.007},
    {"h100", "several-profile.json.gz", "several.json.gz", 0.027, 0.070, 0.17, 0.005},
    {"h100", "several-profile.json.gz", "split.json.gz", 0.015, 0.043, 0.11, 0.009},
    {"h200", "before-profile.json.gz", "bench.json", 0.019, 0.077, 0.21, 0.008},
    {"h200", "profile.json", "bench.json", 0.020, 0.071, 0.20, 0.010},
    {"h200", "validate-profile.json.gz", "bench.json", 0.026, 0.063, 0.15, 0.006},
    {"h200", "validate-profile.json.gz", "validate.json.gz", 0.024, 0.081, 0.20, 0.014},
    {"h200", "profile.json", "validate.json.gz", 0.024, 0.115, 0.24, 0.012},
    {"h200", "validate-profile.json.gz", "graph.json.gz", 0.025, 0.073, 0.15, 0.007},
};

TEST(Recordings, AreVerifiedAndPredictedNoWorseThanWhenTheyWereMade) {
  for (const Limits& limits : recorded) {
    const std::string folder = std::string{OVERLAP_SOURCE_DIR "/results/"} + limits.folder + "/";
    SCOPED_TRACE(folder + limits.file + " by " + limits.profile);
    const formats::ProfileRecord profile = formats::load_profile(folder + limits.profile);
    const formats::BenchRecord bench = formats::load_bench(folder + limits.file);
    EXPECT_TRUE(bench.faults().empty());
    EXPECT_TRUE(bench.skipped.empty());
    EXPECT_FALSE(bench.partial);
    EXPECT_TRUE(machine::differences(profile.origin.machine, bench.origin.machine).empty());

    const analysis::Accuracy accuracy =
        analysis::Comparison{profile, bench}.accuracy(model::Model::Timeline);
    EXPECT_GT(accuracy.all.cases, 20U);
    EXPECT_LE(accuracy.all.median, limits.median);
    EXPECT_LE(accuracy.all.ninetieth, limits.ninetieth);
    EXPECT_LE(accuracy.all.worst, limits.worst);
    EXPECT_LE(accuracy.mean_time_lost, limits.mean_time_lost);
  }
}

TEST(Recordings, AreOfTheGpusThatTheyAreNamedFor) {
  EXPECT_NE(formats::load_bench("h100").origin.machine.gpu.find("H100"), std::string::npos);
  EXPECT_NE(formats::load_bench("h200").origin.machine.gpu.find("H200"), std::string::npos);
}

}  // namespace
}  // namespace overlap
