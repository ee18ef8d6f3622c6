#include <gmock/gmock.h>

#include "support/command_test.hpp"

namespace overlap {
namespace {

using testing::HasSubstr;

class Predict : public CommandTest {
 protected:
  static Reply predict(const std::string& line) {
    std::istringstream words{"predict " + line};
    return run({std::istream_iterator<std::string>{words}, {}});
  }
  static formats::Json candidates(const std::string& line) {
    return predict(line + " --format json").json()["candidates"];
  }
  static double fastest(const std::string& line) { return candidates(line)[0]["predicted_s"]; }
};

TEST_F(Predict, FromFlagsAloneFollowsTheFormulas) {
  const std::string line =
      "--in 1.2GB --out 650MB --kernel-time 40ms --h2d 12GB/s --d2h 13GB/s --latency 0us";
  EXPECT_NEAR(fastest(line + " --strategy explicit"), 0.19, 1e-6);
  EXPECT_NEAR(fastest(line + " --strategy streams --chunks 10"), 0.109, 1e-6);
  EXPECT_NEAR(
      fastest(line + " --strategy streams --chunks 10 --device-class one-engine --model classic"),
      0.15, 1e-6);
  EXPECT_GT(fastest(line + " --strategy streams --chunks 10 --h2d-duplex 6GB/s"), 0.125);
  EXPECT_THAT(predict(line).out, HasSubstr("D2H traffic does not slow H2D"));
}

TEST_F(Predict, FinishesWhenSlotsMeetImplicitSynchronisation) {
  EXPECT_GT(
      fastest("--in 1GB --out 1GB --kernel-time 80ms --h2d 12GB/s --d2h 13GB/s --strategy streams "
              "--device-class implicit-sync --budget 200MB"),
      1 / 12.0 + 1 / 13.0);
}

TEST_F(Predict, HybridIsNoSlowerOnAFasterLink) {
  const std::string line =
      "--in 1GB --out 1GB --kernel-time 1ms --profile h100 --strategy hybrid --d2h ";
  EXPECT_LE(fastest(line + "100GB/s"), fastest(line + "88GB/s"));
}

TEST_F(Predict, LeavesOutWhatTheGpuCannotHoldAndSaysWhy) {
  const std::string file = write("big.json", R"({"kernel_time": "1 s", "buffers": [
      {"name": "table", "size": "200 GB", "direction": "in", "access": "shared", "rereads": 20},
      {"name": "o", "size": "1 GB", "direction": "out"}]})");
  const formats::Json answer = predict(file + " --profile h100 --format json").json();
  ASSERT_EQ(answer["candidates"].size(), 1U);
  EXPECT_EQ(answer["candidates"][0]["strategy"], "implicit");
  ASSERT_EQ(answer["left_out"].size(), 4U);
  EXPECT_THAT(answer["left_out"][0]["reason"], HasSubstr("needs 201 GB of device memory"));
}

TEST_F(Predict, TheFloorCountsOnlyWhatMustCross) {
  const std::string file = write("overwritten.json", R"({"buffers": [
      {"name": "x", "size": "1 MB", "direction": "in"},
      {"name": "y", "size": "1 GB", "direction": "inout"}], "steps": [
      {"kernel_time": "1 ms", "reads": ["x"], "writes": ["y"]},
      {"kernel_time": "1 ms", "reads": ["y"], "writes": ["y"]}]})");
  const formats::Json answer = predict(file + " --profile h100 --format json").json();
  EXPECT_EQ(answer["in_bytes"], 1'000'000);
  EXPECT_GE(answer["candidates"][0]["predicted_s"], answer["floor_s"]);
}

TEST_F(Predict, RanksEachStrategyOnceWithinItsInterval) {
  const formats::Json ranked =
      candidates("--in 704MB --out 352MB --kernel-time 0.39ms --profile h100");
  ASSERT_EQ(ranked.size(), 5U);
  EXPECT_EQ(ranked.back()["strategy"], "explicit");
  formats::Json previous = 0;
  for (const formats::Json& each : ranked) {
    EXPECT_GE(each["predicted_s"], previous);
    EXPECT_LT(each["low_s"], each["predicted_s"]);
    EXPECT_GT(each["high_s"], each["predicted_s"]);
    previous = each["predicted_s"];
  }
}

TEST_F(Predict, EachSpellingAndAWorkloadFileGiveTheSameAnswer) {
  const formats::Json clean =
      candidates("--in 704MB --out 352MB --kernel-time 0.39ms --profile h100");
  EXPECT_EQ(candidates("--in 0.704 GB --out=3.52e8 --kernel-time 390 us --profile H100"), clean);
  const std::string file = write("w.json", R"({"kernel_time": "390us", "buffers": [
      {"size": "704MB", "direction": "in"}, {"size": "352MB", "direction": "out"}]})");
  EXPECT_EQ(candidates(file + " --profile h100"), clean);
}

TEST_F(Predict, AFlagOverridesTheProfile) {
  const std::string line = "--in 10GB --kernel-time 1ms --profile h100 --strategy explicit --h2d ";
  EXPECT_NEAR(fastest(line + "50GB/s") / fastest(line + "100GB/s"), 2, 0.02);
  EXPECT_THAT(predict(line + "100GB/s").err, HasSubstr("outside the calibrated range"));
}

TEST_F(Predict, SaysWhenOverlapGainsNothing) {
  EXPECT_THAT(predict("--in 1MB --out 1MB --kernel-time 1s --profile h100").out,
              HasSubstr("Overlap gains nothing here"));
}

TEST_F(Predict, ScalesASuiteKernelToANewSize) {
  const auto answer = [](const std::string& size) {
    return predict("--kernel matmul --profile h100 --format json --size " + size).json();
  };
  const formats::Json larger = answer("8192x8192x8192");
  EXPECT_EQ(larger["in_bytes"], 2 * 4 * 8192 * 8192);
  EXPECT_NEAR(larger["kernel_s"].get<double>() / answer("4096x4096x4096")["kernel_s"].get<double>(),
              8, 1e-3);
  EXPECT_EQ(larger["candidates"].back()["strategy"], "implicit");
}

TEST_F(Predict, RefusesWhatIsMissingOrAmbiguous) {
  for (const auto& [line, cause] :
       {std::pair{"--in 1GB --kernel-time 0.39 --profile h100",
                  "--kernel-time: '0.39' has no unit"},
        {"--in 1Gb --kernel-time 1ms --profile h100", "bits or bytes"},
        {"--in 1GB --profile h100", "--kernel-time is missing"},
        {"--in 1GB --kernel-time 1ms --h2d 9GB/s", "both --h2d and --d2h"},
        {"--in 1GB --kernel-time 1ms --profile h100 --h2d-duplex 900GB/s", "faster than"},
        {"--in 1GB --kernel state --profile h100", "in one way"},
        {"--in 1GB --kernel-time 1ms --profile h100 --memory pageable --strategy implicit",
         "cannot be mapped"}}) {
    const Reply reply = predict(line);
    EXPECT_EQ(reply.status, 2) << line;
    EXPECT_THAT(reply.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace overlap
