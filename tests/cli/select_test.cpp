#include "overlap/analysis/select.hpp"

#include <gmock/gmock.h>

#include "formats/quantity.hpp"
#include "formats/recordings.hpp"
#include "support/command_test.hpp"
#include "support/ideal_bus.hpp"

namespace overlap {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Select : public CommandTest {
 protected:
  static Reply run_line(const std::string& line) {
    std::istringstream words{line};
    return run({std::istream_iterator<std::string>{words}, {}});
  }
  static formats::Json answer(const std::string& line) {
    return run_line("select --format json " + line).json();
  }

  /// A bench file as the library saves it on the H100.
  std::string own_bench(const std::string& file, Volume volume, Seconds kernel) {
    const formats::ProblemLabel label{"mine", "own", formats::format_bytes(volume.in + volume.out)};
    return write(file, formats::to_text(formats::BenchRecord{
                           .origin = formats::load_profile("h100").origin,
                           .problems = {{label, volume, kernel, {}, {10_GBps, 10_GBps}}}}));
  }

  const std::string h100 = OVERLAP_SOURCE_DIR "/results/h100";
  const std::string h200 = OVERLAP_SOURCE_DIR "/results/h200";
};

TEST_F(Select, GivesEachTargetTheTimeThatPredictDoes) {
  const std::string work = "--kernel convolution --size 700x900x9 --chunks 1,4,16";
  const formats::Json targets = answer(work + " --target h100 --target h200")["targets"];
  ASSERT_EQ(targets.size(), 2U);
  EXPECT_LE(targets[0]["predicted_s"], targets[1]["predicted_s"]);
  for (const formats::Json& each : targets) {
    const formats::Json best = run_line("predict --format json " + work + " --profile " +
                                        each["target"].get<std::string>())
                                   .json()["candidates"][0];
    for (const char* field : {"strategy", "chunks", "predicted_s", "low_s", "high_s", "limit"}) {
      EXPECT_EQ(each[field], best[field]) << field;
    }
  }
}

TEST_F(Select, ARecordingAFolderAndFilesAreTheSameTarget) {
  const formats::Json same = answer("--kernel state --chunks 4 --target h100 " + h100 + " " + h100 +
                                    "/profile.json," + h100 + "/bench.json,name=files");
  ASSERT_EQ(same["targets"].size(), 3U);
  EXPECT_EQ(same["targets"][2]["target"], "files");
  EXPECT_EQ(same["targets"][0]["predicted_s"], same["targets"][2]["predicted_s"]);
  EXPECT_TRUE(same["too_close"]);
  EXPECT_THAT(same["verdict"], HasSubstr("either may be the faster"));
  EXPECT_TRUE(same["smaller"]["flip"].is_null());
}

TEST_F(Select, ASlowLinkLosesToTheCpuUntilTheWorkOutgrowsTheBytes) {
  const formats::Json small = answer(
      "--kernel matmul --size 1024x1024x1024 --chunks 1,8 --cpu 4ms --target "
      "h100,name=far,link=10Gb/s,latency=50us");
  EXPECT_EQ(small["choice"], "cpu");
  EXPECT_EQ(small["targets"][1]["limit"], "the network");
  EXPECT_GT(small["targets"][1]["predicted_s"], small["in_bytes"].get<double>() / 1.25e9);
  EXPECT_EQ(small["larger"]["flip"]["target"], "far");
  EXPECT_THAT(small["assumptions"].dump(), HasSubstr("modelled, not measured"));
}

TEST_F(Select, TakesAMeasuredLinkWithOrWithoutItsKeyword) {
  const std::string link = OVERLAP_SOURCE_DIR "/tests/formats/version1/link.json";
  const formats::Json named = answer("--kernel spmv --target h200,link=" + link);
  EXPECT_NEAR(named["targets"][0]["predicted_s"], 0.033, 0.002);
  EXPECT_EQ(answer("--kernel spmv --target h200," + link), named);
  EXPECT_THAT(run({"select", "--kernel", "spmv", "--target", link}).err,
              HasSubstr("no GPU, only a link"));
}

TEST_F(Select, FindsAUsersKernelInSeveralBenchFilesHoweverItIsDescribed) {
  write("node/profile.json", formats::profile_document("h100").text);
  own_bench("node/bench-1.json", {20_MB, 10_MB}, 1ms);
  own_bench("node/bench-2.json", {200_MB, 100_MB}, 19ms);
  const std::string file = write("w.json", R"({"name": "mine", "kernel_time": "1s", "buffers": [
      {"size": "100MB", "direction": "in"}, {"size": "50MB", "direction": "out"}]})");
  const std::string target = " --target " + (folder / "node").string();

  const formats::Json targets = answer(file + target)["targets"];
  EXPECT_NEAR(targets[0]["kernel_s"], 9e-3, 1e-8);
  EXPECT_FALSE(targets[0]["thin"]);
  EXPECT_EQ(answer("--kernel mine --size 150 MB" + target)["targets"], targets);
  EXPECT_EQ(answer("--kernel mine --in 100MB --out 50MB" + target)["targets"], targets);
  EXPECT_THAT(run_line("select --kernel mien" + target).err, HasSubstr(", mine"));
}

TEST_F(Select, SaysWhenAHistoryIsThin) {
  const std::string line = "select --kernel mine --chunks 1 --target h200 h100,name=once," +
                           own_bench("b.json", {20_MB, 10_MB}, 1ms);
  const Reply reply = run_line(line);
  EXPECT_EQ(reply.status, 0);
  EXPECT_THAT(reply.err, HasSubstr("the history of once is thin: it has one size"));
  EXPECT_THAT(reply.err, HasSubstr("h200 is not ranked: it has no run of mine"));
  EXPECT_THAT(run_line(line + " --kernel-time 1ms").out, HasSubstr("h200: 1.00 ms, assumed"));
  EXPECT_THAT(run_line("select --kernel matmul --size 16384x16384x16384 --target h100").err,
              HasSubstr("64 times the work of its largest run"));
}

TEST_F(Select, RefusesBadInputWithItsCause) {
  const std::string state = "--kernel state --target ";
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--kernel state", "name the targets"},
           {"--target h100", "describe the work"},
           {"--in 1GB --target h100", "need --kernel"},
           {"--in 1GB --kernel absent --target h100", "no target's history has a run of 'absent'"},
           {"--kernel state --size 10x10 --target h100", "WIDTHxHEIGHTxLEVELS"},
           {state + "h300", "no such file or folder"},
           {state + folder.string(), "no profile.json"},
           {state + "h100 h100", "two targets are called 'h100'"},
           {state + "h100,h200", "but a bench ran on"},
           {state + "h100,rate=1GB/s", "name, link, latency"},
           {state + "h100,link=100", "has no unit"},
           {state + "h100,link=", "empty"},
           {state + "h100,link=1GB/s,link=2GB/s", "twice"},
           {state + "h100,latency=5us", "needs a link"},
           {state + "link=1GB/s", "names no"},
           {"--check " + state + "h100 h200", "from the targets' histories"},
           {"--check --target " + h100 + "/profile.json", "at least two"},
           {"--check --cpu 1ms --target " + h100 + "/profile.json", "has none"},
           {"--check --target " + h100 + "/profile.json " + h200 + "/profile.json",
            "nothing to check"}}) {
    const Reply reply = run_line("select " + line);
    EXPECT_EQ(reply.status, 2) << line;
    EXPECT_THAT(reply.err, HasSubstr(cause)) << line;
  }
}

// Two hosts may be so alike that picks are often wrong, but a wrong pick must then cost little.
TEST_F(Select, PicksWellOnTheRecordingsWithEachSizeLeftOut) {
  const formats::Json check = answer("--check --target h100 --target h200");
  EXPECT_GE(check["trials"].size(), 15U);
  EXPECT_LT(check["targets"]["mean_time_lost"], 0.03);
  EXPECT_LT(check["errors"]["median"], 0.1);

  const formats::Json& pairs = check["pairs"];
  EXPECT_LT(pairs["mean_time_lost"], 0.03);
  EXPECT_GT(pairs["right"].get<double>() / pairs["choices"].get<double>(), 0.8);
  ASSERT_EQ(pairs["wins"].size(), 2U);
  for (const formats::Json& wins : pairs["wins"]) EXPECT_GT(pairs["right"], wins);
}

TEST_F(Select, TheLibraryGivesTheCommandsAnswer) {
  const std::string bench = own_bench("b.json", {20_MB, 10_MB}, 1ms);
  const plan::Sketch workload = test::in_and_out(40_MB, 20_MB);
  const std::vector<Target> targets{{"far", h200 + "/profile.json", {}, 5_GBps, 20us},
                                    {"here", h100 + "/profile.json", {bench}}};
  const std::vector<RankedTarget> ranked =
      select(workload, "mine", targets, {.cpu_time = 1s, .kernel_time = 3ms});
  const formats::Json expected = answer(
      "--kernel mine --in 40MB --out 20MB --cpu 1s --kernel-time 3ms --target "
      "h200,name=far,link=5GB/s,latency=20us h100,name=here," +
      bench)["targets"];
  ASSERT_EQ(ranked.size(), 3U);
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    EXPECT_EQ(ranked[i].name, expected[i]["target"].get<std::string>());
    EXPECT_EQ(formats::to_json_value(ranked[i].predicted), expected[i]["predicted_s"]);
  }
  EXPECT_THAT(ranked[0].caveat, HasSubstr("one size"));
  EXPECT_EQ(ranked[2].strategy, std::nullopt);

  EXPECT_THAT([&] { select(workload, "mine", targets); },
              ThrowsMessage<InputError>(HasSubstr("'far' has no run of 'mine'")));
  const Target stalled{"stalled", h100 + "/profile.json", {bench}, Rate{}};
  EXPECT_THAT([&] { select(workload, "mine", {stalled}); },
              ThrowsMessage<InputError>(HasSubstr("link's rate")));
}

}  // namespace
}  // namespace overlap
