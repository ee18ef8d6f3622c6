// Recomputes the model's errors from the recordings in results/. The limits are the errors that
// those recordings have now, rounded up: they stop the model getting worse, and are not its
// targets. Those of `validate` are loose in the tail, since the model has no law that would serve
// only the synthetic kernel, and a slice can mislead it about an ordinary one.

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
    {"h100", "before-profile.json.gz", "bench.json", 0.019, 0.072, 0.23, 0.006},
    {"h100", "profile.json", "bench.json", 0.017, 0.069, 0.22, 0.007},
    {"h100", "other-host-profile.json.gz", "bench.json", 0.023, 0.077, 0.23, 0.013},
    {"h100", "validate-profile.json.gz", "validate.json.gz", 0.025, 0.097, 1.54, 0.016},
    {"h100", "validate-profile.json.gz", "graph.json.gz", 0.041, 0.102, 0.19, 0.004},
    {"h100", "several-profile.json.gz", "several.json.gz", 0.023, 0.076, 0.26, 0.012},
    {"h100", "several-profile.json.gz", "split.json.gz", 0.020, 0.049, 0.19, 0.027},
    {"h200", "before-profile.json.gz", "bench.json", 0.015, 0.070, 0.23, 0.004},
    {"h200", "profile.json", "bench.json", 0.013, 0.070, 0.22, 0.002},
    {"h200", "other-host-profile.json.gz", "bench.json", 0.020, 0.072, 0.22, 0.002},
    {"h200", "validate-profile.json.gz", "validate.json.gz", 0.020, 0.128, 0.97, 0.019},
    {"h200", "validate-profile.json.gz", "graph.json.gz", 0.029, 0.098, 0.17, 0.002},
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
    EXPECT_EQ(profile.origin.machine.gpu_uuid != bench.origin.machine.gpu_uuid,
              std::string_view{limits.profile}.starts_with("other-host"));

    const analysis::Accuracy accuracy =
        analysis::BothComparisons{profile, bench}.shown().accuracy(model::Model::Timeline);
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
