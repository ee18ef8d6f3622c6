// The commands on pretend GPUs: alone on a node of several, and under the real mpirun.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/shell_test.hpp"

namespace overlap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class WholeNode : public ShellTest {
 protected:
  [[nodiscard]] Reply on_gpus(int count, const std::string& line) const {
    return shell("unset CUDA_VISIBLE_DEVICES; export PRETEND_GPUS=" + std::to_string(count) + "; " +
                 line);
  }
};

TEST_F(WholeNode, OneDeviceKeepsItsNameAndItsFields) {
  const Reply reply = on_gpus(2, R"("$overlap" calibrate --device 1 --format json)");
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.json().size(), 1);
  EXPECT_THAT(files(), ElementsAre("profile.json"));
  EXPECT_EQ(profile("profile.json").origin.machine.pci_address, "0000:a1:00.0");
  EXPECT_THAT(formats::read_document(folder / "profile.json", 1_MB).text,
              Not(HasSubstr("shared_link")));
}

TEST_F(WholeNode, RunEndsWithItsVerdictAndWhereTheReportIs) {
  const Reply reply = on_gpus(1, R"("$overlap" run -o here 2>&1)");
  ASSERT_EQ(reply.status, 0) << reply.out;
  EXPECT_THAT(reply.out.substr(reply.out.rfind("Answer:")),
              testing::MatchesRegex("Answer: .*\nVerdict: .*\n\nThe report [^\n]* in here\n"));
}

TEST_F(WholeNode, AllGivesEachGpuItsOwnProfile) {
  const Reply reply = on_gpus(2, R"("$overlap" calibrate --device all --format json)");
  ASSERT_EQ(reply.status, 0) << reply.err;
  ASSERT_THAT(files(),
              ElementsAre("profile-node-0000-a0-00.0.json", "profile-node-0000-a1-00.0.json"));
  const formats::Json second = reply.json()["gpus"][1];
  const formats::ProfileRecord record = profile(second["file"]);
  EXPECT_EQ(record.origin.machine.pci_address, "0000:a1:00.0");
  EXPECT_EQ(record.profile.shared_link.gpus, 2);
  EXPECT_EQ(record.profile.shared_link.kept_d2h, second["kept_out"]);
}

TEST_F(WholeNode, AGpuListedTwiceHasOneProfileAndTwoRows) {
  const Reply reply = on_gpus(1, R"("$overlap" calibrate --device 0,0 --format csv)");
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.out, testing::MatchesRegex("device,[^\n]*\n(0,[^\n]*\n){2}"));
  EXPECT_THAT(files(), ElementsAre("profile.json"));
  EXPECT_EQ(profile("profile.json").profile.shared_link.gpus, 2);
}

TEST_F(WholeNode, BadNamesAndDevicesAreRefusedBeforeMeasuring) {
  for (const auto& [options, cause] :
       {std::pair{"--device all -o p.json", "use -o 'p-{host}-{gpu}.json'"},
        {"--device 0,2", "there is no device 2"},
        {"--device 0,x", "'x' is not a whole number"},
        {"--device ,", "or write all"},
        {"-o '{hots}-{gpu}.json'", "{hots} is not one of"},
        {"-o missing/p.json", "cannot write"}}) {
    const Reply reply = on_gpus(2, R"("$overlap" calibrate )" + std::string{options});
    EXPECT_EQ(reply.status, 2) << options;
    EXPECT_THAT(reply.err, HasSubstr(cause));
    EXPECT_THAT(files(), IsEmpty());
  }
}

TEST_F(WholeNode, AFaultyGpuCostsTheOthersNothing) {
  const Reply reply = on_gpus(3, R"(PRETEND_BROKEN=1 "$overlap" calibrate --device all -o {gpu})");
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("device 1 failed: it fell off the bus"));
  ASSERT_THAT(files(), ElementsAre("0000-a0-00.0", "0000-a2-00.0"));
  EXPECT_EQ(profile("0000-a2-00.0").profile.shared_link.gpus, 2);
}

class Mpirun : public WholeNode {
 protected:
  void SetUp() override {
    WholeNode::SetUp();
    if (!has_open_mpi()) GTEST_SKIP() << "Open MPI's mpirun is not on PATH";
  }
};

TEST_F(Mpirun, EachRankTakesItsOwnGpuAndDoctorReadsTheFleet) {
  const Reply reply = on_gpus(3, mpirun(3) + R"("$overlap" calibrate -o 'p/{host}-{gpu}.json')");
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.err, Not(HasSubstr("overlap: warning")));
  EXPECT_THAT(files("p"), ElementsAre("node-0000-a0-00.0.json", "node-0000-a1-00.0.json",
                                      "node-0000-a2-00.0.json"));
  EXPECT_EQ(shell(R"("$overlap" doctor p/* --format json)").json()["cohorts"][0]["machines"], 3);
}

TEST_F(Mpirun, RanksThatAllSeeDeviceZeroStillDifferByDefault) {
  const Reply reply = on_gpus(
      2, mpirun(2) + R"(sh -c 'CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK "$overlap" calibrate')");
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.err, Not(HasSubstr("overlap: warning")));
  EXPECT_THAT(files(),
              ElementsAre("profile-node-0000-a0-00.0.json", "profile-node-0000-a1-00.0.json"));
}

TEST_F(Mpirun, AnExplicitDeviceWins) {
  ASSERT_EQ(on_gpus(3, mpirun(2) + R"("$overlap" calibrate --device 2 -o {rank}-{gpu})").status, 0);
  EXPECT_THAT(files(), ElementsAre("0-0000-a2-00.0", "1-0000-a2-00.0"));
}

TEST_F(Mpirun, MoreRanksThanGpusAreWarnedOfAndKeptApart) {
  const Reply reply = on_gpus(1, mpirun(2) + R"("$overlap" calibrate -o '{host}-{gpu}.json')");
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(reply.err, HasSubstr("this node has 2 ranks, and rank 1 sees 1 GPU."));
  EXPECT_THAT(files(), ElementsAre("node-0000-a0-00.0-rank1.json", "node-0000-a0-00.0.json"));
}

TEST_F(Mpirun, RanksThatCannotTellTheyShareANameFindOutByItsLock) {
  for (const auto& [name, options] :
       {std::pair{"masked", "-o masked/{gpu}.json"}, {"literal", "-o literal/p.json"}}) {
    std::filesystem::remove_all(folder / "meeting");
    std::filesystem::create_directory(folder / name);
    const Reply reply = shell("CUDA_VISIBLE_DEVICES=0 PRETEND_MEETING=2 " + mpirun(2) +
                              R"("$overlap" calibrate )" + options);
    ASSERT_EQ(reply.status, 0) << reply.err;
    EXPECT_THAT(reply.err, HasSubstr("warning: another rank"));
    EXPECT_THAT(files(name), ElementsAre(HasSubstr("-rank"), Not(HasSubstr("-rank"))));
  }
}

TEST_F(Mpirun, NamesFromAScriptAreKept) {
  const Reply reply =
      on_gpus(2, mpirun(2) + R"(sh -c '"$overlap" calibrate -o $OMPI_COMM_WORLD_RANK')");
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_THAT(files(), ElementsAre("0", "1"));
}

TEST_F(Mpirun, WhatMustCollideIsRefused) {
  for (const auto& [options, cause] : {std::pair{"-o {host}.json", "use -o '{host}-{gpu}.json'"},
                                       {"--device all", "Start one rank a node"}}) {
    const Reply reply = on_gpus(2, mpirun(2) + R"("$overlap" calibrate )" + options);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, HasSubstr(cause));
    EXPECT_THAT(files(), IsEmpty());
  }
}

TEST_F(Mpirun, BenchValidateAndRunNameTheirOutputsToo) {
  for (const std::string command : {"bench", "validate", "run"}) {
    const Reply reply =
        on_gpus(2, mpirun(2) + fmt::format(R"("$overlap" {0} -o {0}/{{gpu}})", command));
    ASSERT_EQ(reply.status, 0) << reply.err;
    EXPECT_THAT(files(command), ElementsAre("0000-a0-00.0", "0000-a1-00.0"));
  }
  EXPECT_THAT(files("run/0000-a1-00.0"), ElementsAre("bench.json", "profile.json", "report.html"));
}

}  // namespace
}  // namespace overlap
