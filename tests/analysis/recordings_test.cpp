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
    {"h100", "before-profile.json.gz", "bench.json", 0.039, 0.081, 0.26, 0.010},
    {"h100", "profile.json", "bench.json", 0.020, 0.068, 0.22, 0.014},
    {"h100", "other-host-profile.json.gz", "bench.json", 0.024, 0.068, 0.22, 0.011},
    {"h100", "validate-profile.json.gz", "validate.json.gz", 0.040, 0.127, 1.28, 0.030},
    {"h100", "validate-profile.json.gz", "graph.json.gz", 0.042, 0.122, 0.18, 0.012},
    {"h100", "several-profile.json.gz", "several.json.gz", 0.026, 0.074, 0.18, 0.013},
    {"h100", "several-profile.json.gz", "split.json.gz", 0.039, 0.076, 0.20, 0.054},
    {"h200", "before-profile.json.gz", "bench.json", 0.018, 0.056, 0.22, 0.006},
    {"h200", "profile.json", "bench.json", 0.014, 0.059, 0.21, 0.008},
    {"h200", "other-host-profile.json.gz", "bench.json", 0.017, 0.063, 0.21, 0.006},
    {"h200", "validate-profile.json.gz", "validate.json.gz", 0.023, 0.109, 1.03, 0.014},
    {"h200", "validate-profile.json.gz", "graph.json.gz", 0.030, 0.085, 0.19, 0.021},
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
