// `overlap record`, with no GPU. tests/gpu has it with the real CUPTI.

#include <gmock/gmock.h>

#include "support/shell_test.hpp"
#include "traces/files/trace_file.hpp"

namespace overlap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Record : public ShellTest {
 protected:
  const std::string record = R"("$overlap" record )";
  const std::string program = " -- " + cli::shell_quoted(CUDA_PROGRAM) + " ";
};

TEST_F(Record, PassesArgumentsStreamsAndStatusThrough) {
  const Reply reply = shell(
      "echo in | " + record +
      R"(-- sh -c 'cat; printf "<%s>" "$@"; echo err >&2; exit 7' sh '[a,b]' '' -o -- --help)");
  EXPECT_EQ(reply.status, 7);
  EXPECT_EQ(reply.out, "in\n<[a,b]><><-o><--><--help>");
  EXPECT_THAT(reply.err, testing::StartsWith("err\noverlap: no kernel or copy was seen"));
  EXPECT_THAT(files(), ElementsAre());
  EXPECT_EQ(shell(record + "echo -n --contents").out, "--contents");
}

TEST_F(Record, PassesASignalOnAndEndsAsTheProgramDid) {
  const auto stopped = [&](const std::string& trap) {
    return shell("rm -f up; " + record + "-- sh -c '" + trap +
                 " touch up; while sleep 0.02; do :; done' & "
                 "until [ -e up ]; do sleep 0.02; done; kill $!; wait $!")
        .status;
  };
  EXPECT_EQ(stopped("trap \"exit 5\" TERM;"), 5);
  EXPECT_EQ(stopped(""), 128 + SIGTERM);
}

TEST_F(Record, RefusesBeforeItRunsTheProgram) {
  EXPECT_EQ(shell(record + "-- no-such-program").status, 127);
  EXPECT_EQ(shell(record + "-o no/folder/t.json -- touch ran").status, 2);
  EXPECT_EQ(shell(record + "-o - -- touch ran").status, 2);
  EXPECT_THAT(shell("CUDA_INJECTION64_PATH=other.so " + record + "-- touch ran").err,
              HasSubstr("only one profiler"));
  EXPECT_THAT(files(), ElementsAre());
}

TEST_F(Record, NamesLinesAndNumbersContentsButKeepsNoDataOrEnvironment) {
  ASSERT_EQ(shell("mkdir tmp; SECRET=hunter2 TMPDIR=$PWD/tmp " + record + "--contents -o t.json" +
                  program + "hunter2")
                .status,
            0);
  const traces::Trace trace = traces::read_trace(folder / "t.json");
  std::vector<std::string> sites;
  std::vector<traces::Index> contents;
  for (const traces::Activity& copy : trace.activities) {
    sites.push_back(trace.texts.at(trace.calls.at(copy.call).site));
    contents.push_back(copy.contents);
  }
  EXPECT_THAT(sites, ElementsAre("user.cpp:4", "user.cpp:4", "user.cpp:6"));
  EXPECT_THAT(contents, ElementsAre(0, 0, 1));
  EXPECT_TRUE(trace.calibration);
  EXPECT_EQ(shell(R"(grep -c -e hunter2 -e ssss -e '"environment":{' t.json)").out, "0\n");
  EXPECT_THAT(files("tmp"), ElementsAre());
}

TEST_F(Record, KeepsWhatWasLoggedBeforeACrash) {
  EXPECT_EQ(shell(record + program + "crash; echo $?").out, "137\n");
  EXPECT_EQ(traces::read_trace(folder / "trace.json.gz").activities.size(), 3);
}

TEST_F(Record, WarnsOfCallsWhoseWorkWasNotSeen) {
  EXPECT_THAT(shell(record + program + "unfinished").err,
              HasSubstr("no GPU times for the last 1 "));
}

TEST_F(Record, JoinsChildrenAndKeepsRanksApart) {
  ASSERT_EQ(shell(record + R"(-- sh -c '"$0"; "$0"' )" + cli::shell_quoted(CUDA_PROGRAM)).status,
            0);
  EXPECT_EQ(traces::read_trace(folder / "trace.json.gz").activities.size(), 6);
  if (!has_open_mpi()) GTEST_SKIP() << "Open MPI's mpirun is not on PATH";
  ASSERT_EQ(shell(mpirun(2) + record + "-o 'inside/{rank}.json'" + program).status, 0);
  EXPECT_THAT(files("inside"), ElementsAre("0.json", "1.json"));
  ASSERT_EQ(shell("mkdir outside; " + record + "-o outside/t.json -- " + mpirun(2) +
                  cli::shell_quoted(CUDA_PROGRAM))
                .status,
            0);
  EXPECT_THAT(files("outside"), ElementsAre("t-rank0.json", "t-rank1.json"));
}

}  // namespace
}  // namespace overlap
